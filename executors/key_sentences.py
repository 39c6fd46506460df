"""Picks the sentences that matter in a text of any length, without a model."""

import math
import re
from collections import Counter

from executors.text_model import most_tokens

# A full stop after an initial or a title, or before a lower-case word, ends no sentence.
_STOP = r"(?<!\b[A-Z])(?<!\b[DMS][rst])(?<!\bMrs)\.|[!?]"
_SENTENCE = re.compile(
    rf"\S.{{0,800}}?(?:(?:{_STOP})[\"”')]?(?= +[^a-z\s]|\s*$)|[。！？][”」]?|$)|\S.{{0,800}}",
    re.MULTILINE,
)
_TERM = re.compile(r"[A-Za-zÀ-ɏ\d]{3,}|[一-鿿]{2}")
_CHINESE = re.compile(r"[一-鿿]")
_MOST_CANDIDATES = 20_000


def is_chinese(text: str) -> bool:
    sample = text[:5000]
    return 5 * len(_CHINESE.findall(sample)) > len(sample)


def sentences(text: str) -> list[str]:
    # A line break before a lower-case letter only wraps a sentence.
    unwrapped = re.sub(r"\n(?<=[^\n]{60}\n)(?=[a-z])", " ", text)
    return [found.strip() for found in _SENTENCE.findall(unwrapped)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _SENTENCE.finditer(text)]


def terms(text: str) -> set[str]:
    return set(_TERM.findall(text.lower()))


def key_sentences(text: str, tokens: int) -> list[str]:
    """The opening, then those that best cover the text's recurring terms, in their own order."""
    candidates = list(dict.fromkeys(sentences(text)))
    candidates = candidates[:: len(candidates) // _MOST_CANDIDATES + 1]
    held = [terms(sentence) for sentence in candidates]
    counts = Counter(term for found in held for term in found)
    weight = {term: math.log(1 + n) * math.log(1 + len(held) / n) for term, n in counts.items()}
    costs = [most_tokens(sentence) + 1 for sentence in candidates]

    def worth(index: int) -> float:
        return sum(weight[term] for term in held[index]) / math.sqrt(costs[index] + 20)

    # Worth only falls as terms get covered, so the leaders are the only ones to weigh again.
    waiting = sorted(range(1, len(candidates)), key=worth, reverse=True)[: max(200, tokens // 8)]
    chosen, best = [], 0 if candidates else None
    while best is not None:
        chosen.append(best)
        tokens -= costs[best]
        for term in held[best]:
            weight[term] *= 0.3
        waiting = [index for index in waiting if index != best and costs[index] <= tokens]
        best = max(waiting[:200], key=worth, default=None)
    return [candidates[index] for index in sorted(chosen)]
