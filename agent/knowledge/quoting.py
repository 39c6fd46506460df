"""Picks the few words of a passage that answer a question. A quote cannot be invented."""

import re
from collections.abc import Iterator
from itertools import pairwise

from agent.knowledge.index import Passage
from agent.knowledge.reranker import Reranker
from agent.knowledge.retrieval import Search
from executors.key_sentences import sentence_spans

MOST_WORDS = 40
MOST_COMPARED = 10
# A Chinese word has a character and a half, on average.
_WORD = re.compile(r"[一-鿿]|[^\s一-鿿]+")
_CLAUSE_END = re.compile(r"(?<=[,;:)]) +|(?<=[，；：])")
_NEARLY_AS_GOOD = 1.5

Span = tuple[int, int]


def length_in_words(text: str) -> float:
    words = (word for word in _WORD.findall(text) if word.isascii() or re.search(r"\w", word))
    return sum(2 / 3 if "一" <= word <= "鿿" else 1 for word in words)


def quote(question: str, passage: Passage, found: Search, reranker: Reranker) -> str:
    text = passage.content
    spans = [part for span in sentence_spans(text) for part in _short_enough(text, span)]
    spans = sorted(spans, key=lambda it: -found.coverage(text[slice(*it)]))[:MOST_COMPARED]
    if len(spans) == 1:
        return text[slice(*spans[0])]
    odds = reranker.relevance(question, [passage.in_context(text[slice(*it)]) for it in spans])
    (best, (start, end)), *others = sorted(zip(odds, spans, strict=True), reverse=True)
    for own, other in others:
        both = min(start, other[0]), max(end, other[1])
        if own > best - _NEARLY_AS_GOOD and length_in_words(text[slice(*both)]) <= MOST_WORDS:
            start, end = both
    return text[start:end].strip().rstrip(",;:，；：")


def _short_enough(text: str, sentence: Span) -> Iterator[Span]:
    """Of a long sentence, overlapping runs of clauses; of a long clause, runs of words."""
    start, end = sentence
    if length_in_words(text[start:end]) <= MOST_WORDS:
        yield sentence
        return
    cuts = sorted({start, end, *(it.end() for it in _CLAUSE_END.finditer(text, start, end))})
    for first, last in list(pairwise(cuts)):
        if length_in_words(text[first:last]) > MOST_WORDS / 2:
            cuts += [it.start() for it in _WORD.finditer(text, first, last)][10::10]
    cuts.sort()
    reached = start
    for first in cuts[:-1]:
        last = max(cut for cut in cuts if length_in_words(text[first:cut]) <= MOST_WORDS)
        if last > max(reached, first):
            yield first, (reached := last)
