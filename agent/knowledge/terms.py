"""The terms that find a text: stems of words, and overlapping pairs of Chinese characters."""

import re
import threading
import unicodedata

import Stemmer

import prompts
from agent.intent.script import simplified

_IDEOGRAPH = "぀-ヿ㐀-鿿가-힯"
_RUN = re.compile(rf"([{_IDEOGRAPH}]+)|([^\W_{_IDEOGRAPH}]{{1,40}})")
_ACCENT = re.compile("[\u0300-\u036f]")
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_STOP_WORDS = frozenset(" ".join(prompts.lines("stop_words.txt")).split())
_CHINESE_STOP_WORD = re.compile(
    "|".join(sorted((word for word in _STOP_WORDS if not word.isascii()), key=len, reverse=True))
)
_STEMMER, _STEMMING = Stemmer.Stemmer("english"), threading.Lock()


def terms(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
        text = _CHINESE_STOP_WORD.sub(" ", simplified(text))
    runs = _RUN.findall(_HUMP.sub(" ", text).lower())
    with _STEMMING:
        stems = _STEMMER.stemWords([word for _, word in runs if word and word not in _STOP_WORDS])
    pairs = [run[at : at + 2] for run, _ in runs if run for at in range(max(1, len(run) - 1))]
    return [*stems, *pairs]
