"""Finds the passages nearest to a question, by its words and its meaning together."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from agent.knowledge.embedder import Embedder
from agent.knowledge.index import Entry, Index, meanings_of
from agent.knowledge.terms import terms
from agent.knowledge.vectors import best_cosine, quantized

CANDIDATES = 24
MOST_TERMS = 48
# FTS5 scores every passage that holds a term, so the commonest terms only reorder the candidates.
MOST_POSTINGS = 12_000
_TERMS_IN_A_SENTENCE = 16
_MOST_HURRIED, _HURRIED_FROM = 3, 0.3
_SATURATION, _LENGTH_WEIGHT = 0.9, 0.4


@dataclass
class Hit:
    index: Index
    entry: Entry
    coverage: float
    """The share of the question's terms that the passage holds, rare terms counting for more."""
    similarity: float
    score: float


@dataclass(frozen=True)
class Search:
    weights: dict[str, float]
    """Of the question's terms. They sum to 1."""
    unknown: float
    """The weight of those that no passage holds."""
    hits: list[Hit]

    def coverage(self, text: str) -> float:
        return sum(self.weights.get(term, 0) for term in set(terms(text)))


def search(
    question: str, indexes: Sequence[Index], embedder: Embedder, source: str = "", meaning: str = ""
) -> Search:
    """Scores are worked out here, not by FTS5, so that those of several indexes compare.

    `meaning` is a fuller wording, for the vector alone."""
    wanted = list(dict.fromkeys(terms(question[:2000])))[:MOST_TERMS]
    vector = quantized(embedder.meanings([meaning or question])[0])
    found: list[tuple[Index, Entry]] = []
    counts: Counter[str] = Counter()
    for index in indexes:
        counts.update(own := index.frequencies(wanted))
        found += ((index, it) for it in index.candidates(_rarest(own), vector, CANDIDATES, source))
    entries = [entry for _, entry in found]
    size = sum(index.size for index in indexes)
    rarity = {term: math.log(1 + (size + 1) / (max(counts[term], 1) + 0.5)) for term in wanted}
    weights = {term: own / sum(rarity.values()) for term, own in rarity.items()}
    usual_length = sum(len(entry.terms) for entry in entries) / max(len(entries), 1) or 1
    similarities = {
        id(it): best_cosine(vector, it.sentence_vectors) for it in entries if it.sentence_vectors
    }
    for entry in _worth_hurrying(entries, weights):
        own_vectors = quantized(meanings_of(entry.passage, embedder)).tobytes()
        similarities[id(entry)] = best_cosine(vector, own_vectors)
    # Any other passage that still waits for its vector should neither gain nor lose by that.
    usual_similarity = sum(similarities.values()) / max(len(similarities), 1)
    hits = []
    for index, entry in found:
        held = Counter(term for term in entry.terms if term in weights)
        damping = _SATURATION * (1 + _LENGTH_WEIGHT * (len(entry.terms) / usual_length - 1))
        bm25 = sum(
            weights[term] * n * (1 + _SATURATION) / (n + damping) for term, n in held.items()
        )
        similarity = similarities.get(id(entry), usual_similarity)
        coverage = sum(weights[term] for term in held)
        score = (bm25 + _best_stretch(entry.terms, weights)) / 2 + similarity
        hits.append(Hit(index, entry, coverage, similarity, score))
    unknown = 1 - sum(weights[term] for term in counts)
    return Search(weights, unknown, sorted(hits, key=lambda hit: hit.score, reverse=True))


def _worth_hurrying(entries: list[Entry], weights: dict[str, float]) -> list[Entry]:
    """The likeliest of those that lack vectors, without which none is trusted to answer."""
    waiting = [(_best_stretch(it.terms, weights), it) for it in entries if not it.sentence_vectors]
    best = sorted(waiting, key=lambda pair: -pair[0])[:_MOST_HURRIED]
    return [entry for stretch, entry in best if stretch >= _HURRIED_FROM]


def _best_stretch(held: list[str], weights: dict[str, float]) -> float:
    """The most of the question that stands close together."""
    places = [(at, term) for at, term in enumerate(held) if term in weights]
    stretches = (
        {
            term
            for at, term in places[first : first + _TERMS_IN_A_SENTENCE]
            if at < start + _TERMS_IN_A_SENTENCE
        }
        for first, (start, _) in enumerate(places)
    )
    return max((sum(weights[term] for term in stretch) for stretch in stretches), default=0)


def _rarest(frequencies: dict[str, int]) -> list[str]:
    ordered = sorted(frequencies, key=frequencies.__getitem__)
    postings = accumulate(frequencies[term] for term in ordered)
    return ordered[: max(1, sum(total <= MOST_POSTINGS for total in postings))]
