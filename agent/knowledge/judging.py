"""Decides which of the passages that were found answers a question, if any does."""

import math
import re
from dataclasses import dataclass

from agent.intent.script import has_chinese
from agent.knowledge.reranker import Reranker
from agent.knowledge.retrieval import Hit, Search
from agent.knowledge.terms import terms

MOST_RERANKED = 10
ANSWERS_FROM = 0.7
SETTLED_FROM = 0.95
_CLEAR_LEAD = 0.1
_FIRST_STAGE_WEIGHT = 3
# A passage under both shares neither words nor meaning with the question.
_LEAST_COVERAGE, _LEAST_SIMILARITY = 0.2, 0.25

_NAME = re.compile(r"(?<=\w )[A-Z]\w+|\d+")


@dataclass(frozen=True)
class Judged:
    hit: Hit
    rank: float
    belief: float
    """The probability that the passage answers the question."""


def judged(question: str, found: Search, reranker: Reranker) -> list[Judged]:
    """Best first. The reranker reads on only while a later passage could still win."""
    read: list[Judged] = []
    for hit in found.hits[:MOST_RERANKED]:
        best = max(read, key=lambda it: it.rank, default=None)
        if best and best.belief >= SETTLED_FROM and best.hit.score - hit.score >= _CLEAR_LEAD:
            break
        if hit.coverage >= _LEAST_COVERAGE or hit.similarity >= _LEAST_SIMILARITY:
            (relevance,) = reranker.relevance(question, [hit.entry.passage.in_context()])
            rank = relevance + _FIRST_STAGE_WEIGHT * hit.score
            read.append(Judged(hit, rank, _belief(question, found, hit, relevance)))
    return sorted(read, key=lambda it: it.rank, reverse=True)


def _belief(question: str, found: Search, hit: Hit, relevance: float) -> float:
    """A logistic fit to 580 model-written questions, of which 230 had no answer in the documents.

    The reranker alone takes a passage on one war for the answer about another."""
    # Chinese has no capitals, and puts its subject first.
    names = (
        terms(question)[:1] if has_chinese(question) else terms(" ".join(_NAME.findall(question)))
    )
    lacks_a_name = not set(names) <= set(hit.entry.terms)
    log_odds = (
        0.33 * relevance + 5.45 * hit.similarity - 2.7 * lacks_a_name - 1.3 * found.unknown + 0.4
    )
    return 1 / (1 + math.exp(-log_odds))
