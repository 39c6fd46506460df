"""Finds spoken words in a file, where case, spacing and punctuation may differ."""

import re
import unicodedata

from executors.errors import Refused
from executors.text_files import TextFile

MOST_LOOSE_CHARACTERS = 1000

_SYMBOLS = "+#$%@"
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_WORD = r"[A-Za-zÀ-ÖØ-öø-ɏ\u0300-\u036f\d_]"
_SAME_NUMBER = {
    spelling: f"(?:{n}|{word})" for n, word in enumerate(_NUMBERS) for spelling in (str(n), word)
}


def loosely(words: str) -> str:
    """A pattern for the words with any separators: "user name" finds user_name and username."""
    if len(words) > MOST_LOOSE_CHARACTERS:  # pasted, not spoken
        return re.escape(words)
    lowered = unicodedata.normalize("NFC", words.lower())
    parts = re.findall(rf"[a-z]+|\d+|[^\W_]|[{_SYMBOLS}]", lowered)
    spelled = (
        _gap_before(part) * bool(number) + (_SAME_NUMBER.get(part) or _either_form(part))
        for number, part in enumerate(parts)
    )
    return "".join(spelled) or re.escape(words)


def without_article(words: str) -> str:
    """People ask for "the dentist" where the file says only "dentist"."""
    return re.sub(r"(?i)^(?:the|an?|my|our) +(?=\S)", "", words)


def _gap_before(part: str) -> str:
    """A symbol that could also be its own gap would make a row of them take exponential time."""
    return rf"(?:[^\w\r\n{part if part in _SYMBOLS else ''}]|_){{0,3}}"


def _either_form(part: str) -> str:
    """Text from a Mac often holds an accent as a character of its own."""
    decomposed = unicodedata.normalize("NFD", part)
    return re.escape(part) if decomposed == part else f"(?:{part}|{decomposed})"


def pattern_for(file: TextFile, words: str) -> re.Pattern[str]:
    """The strictest reading that occurs. Parts of words never match: "cat" spares "category"."""
    # Nor do parts of numbers: "5" spares "3.5".
    before = rf"(?<!{_WORD})(?!(?<=\d\.)\d)" if re.match(_WORD, words) else ""
    after = rf"(?!{_WORD}|(?<=\d)\.\d)" if re.match(_WORD, words[-1:]) else ""
    exact = re.escape(file.own_newlines(words))
    looser = (f"(?i:{loosely(form)})" for form in (words, without_article(words)))
    for reading in exact, f"(?i:{exact})", *looser:
        if (pattern := re.compile(before + reading + after)).search(file.text):
            return pattern
    raise Refused(f"{file.path} does not contain “{words}”.", f"{file.path} 里没有“{words}”。")


def lines_with(file: TextFile, words: str) -> list[int]:
    pattern = pattern_for(file, " ".join(words.split()))
    return [number for number, line in enumerate(file.lines) if pattern.search(line)]
