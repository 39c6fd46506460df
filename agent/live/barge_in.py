"""Sorts what is heard over a reply: an interruption, a sound of listening, or Sayso's own words."""

import re

from rapidfuzz import fuzz, utils

from agent.intent.answers import verdict
from agent.live.phrases import phrase
from agent.results import Transcript

SURE_INTERRUPTION_WORDS = 4
MUMBLED_BELOW = 0.35
SAME_WORDS_FROM = 80


def surely_interrupts(transcript: Transcript) -> bool:
    """Judged before the speaker has finished, so that the model stops writing early."""
    return len(transcript.words) >= SURE_INTERRUPTION_WORDS and not phrase(transcript.text)


def is_mere_noise(transcript: Transcript, *, is_over_reply: bool, awaits_an_answer: bool) -> bool:
    """ "Okay" approves once the question is over; while it is being asked, that takes a "yes"."""
    text, kind = transcript.text, phrase(transcript.text)
    if verdict(text) and awaits_an_answer:
        return is_over_reply and kind == "listening"
    if kind:
        return kind == "listening" or (kind == "murmur" and is_over_reply)
    odds = [word.probability for word in transcript.words]
    return is_over_reply and 0 < len(odds) <= 2 and min(odds) < MUMBLED_BELOW


def repeats(text: str, said: str, *, has_echoed: bool) -> bool:
    """An approval is doubted even where no echo was noticed, as in "Create yes.txt?"."""
    heard, own = (utils.default_process(words) for words in (text, said))
    if verdict(text):
        return all(
            word in re.findall(r"[a-z]+|\w", own) for word in re.findall(r"[a-z]+|\w", heard)
        )
    return (
        has_echoed
        and len(heard) <= len(own) + 8
        and fuzz.partial_ratio(heard, own) >= SAME_WORDS_FROM
    )
