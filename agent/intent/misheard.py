"""Finds the words in a file that a recogniser's words were meant to be."""

import re

import jellyfish
from rapidfuzz import fuzz, process

MOST_CHARACTERS_SEARCHED = 200_000
SPELLED_ALIKE, SOUNDS_ALIKE_FROM = 80, 60

_WORD = re.compile(r"[A-Za-z][A-Za-z']*")


def as_written_in(text: str, heard: str) -> str | None:
    """None unless exactly one wording is close. Numbers are never guessed at."""
    count = len(heard.split())
    if len(heard) < 4 or count > 4 or not all(map(_WORD.fullmatch, heard.split())):
        return None
    words = list(_WORD.finditer(text, 0, MOST_CHARACTERS_SEARCHED))
    wordings = {
        text[first.start() : last.end()].lower()
        for length in range(max(1, count - 1), count + 1)
        for first, last in zip(words, words[length - 1 :], strict=False)
    }
    near = process.extract(
        heard.lower(), list(wordings), scorer=fuzz.ratio, score_cutoff=SOUNDS_ALIKE_FROM
    )
    close = [
        wording
        for wording, score, _ in near
        if "\n" not in wording and (score >= SPELLED_ALIKE or _sound(wording) == _sound(heard))
    ]
    return close[0] if len(close) == 1 else None


def _sound(words: str) -> str:
    """Many accents drop an r after a vowel."""
    return jellyfish.metaphone(re.sub(r"(?<=[aeiou])r(?![aeiou])| ", "", words.lower()))
