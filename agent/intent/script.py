"""One spelling for text that differs only in case or Chinese script."""

import re
from functools import cache

import opencc

_CHINESE = re.compile(r"[㐀-鿿]")


@cache
def _converter() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def simplified(text: str) -> str:
    return text if text.isascii() else str(_converter().convert(text))


def plain(text: str) -> str:
    """Lower case and Simplified, with every character still at its own index."""
    for change in str.lower, simplified:
        changed = change(text)
        text = changed if len(changed) == len(text) else "".join(change(c)[:1] or c for c in text)
    return text


def has_chinese(text: str) -> bool:
    return bool(_CHINESE.search(text))


def language_of(text: str, otherwise: str) -> str:
    """Mandarin requests hold English names and the reverse, so file names do not count."""
    words = re.sub(r"[A-Za-z0-9_/-]*\.[A-Za-z]\w*", " ", text[:200], flags=re.ASCII)
    chinese, english = len(_CHINESE.findall(words)), len(re.findall(r"[A-Za-z]+", words))
    if not chinese and not english:
        return otherwise
    return "zh" if chinese > english else "en"
