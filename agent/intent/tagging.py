"""The tagger's view of a request: units, their labels, and the clauses that the labels spell.

Each unit (a word, a number, a Chinese character or a mark) gets a clause label and a slot label.
Training and planning share this module, and it needs neither torch nor the model.
"""

import re
import zlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from agent.intent import mentions
from agent.intent.script import plain

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LSTM_LAYERS = 2
SPELLINGS = 8192
SHAPES = 6
PLAUSIBLE_FROM = 0.03

_UNIT = re.compile(r"[a-zà-ɏ]+|\d+|\S")
_HEAD_CHARACTERS, _TAIL_CHARACTERS = 330, 150


class Span(NamedTuple):
    slot: str
    start: int
    end: int


@dataclass(frozen=True)
class Clause:
    intent: str
    start: int
    end: int
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class Units:
    token_ids: list[int]
    extents: list[tuple[int, int]]
    tokens: list[int]
    """Which token each unit starts in."""
    spellings: list[int]
    """A hash of each unit, never 0. One token can cover several Chinese characters."""
    shapes: list[int]
    """The unit's place in its token, and whether a space comes before it."""
    mentions: list[int]


def split(text: str, tokenizer: Tokenizer, names: mentions.Names) -> Units:
    """Of a long text only the two ends are read; a span that crosses the gap takes all between."""
    gap = max(0, len(text) - _HEAD_CHARACTERS - _TAIL_CHARACTERS)
    seen = plain(text[:_HEAD_CHARACTERS] + text[_HEAD_CHARACTERS + gap :])
    encoding = tokenizer.encode(seen)
    ids = encoding.ids[:510]
    covering = {
        at: (token, min(at - start, SHAPES // 2 - 1))
        for token, (start, end) in enumerate(encoding.offsets[: len(ids)])
        for start in [start + seen[start:end].startswith(" ")]
        for at in range(start, end)
    }
    found = [unit for unit in _UNIT.finditer(seen) if unit.start() in covering]
    units = Units(ids, [], [], [], [], mentions.mark([unit[0] for unit in found], names))
    for unit in found:
        start, end = unit.span()
        units.extents.append(
            (start + gap * (start >= _HEAD_CHARACTERS), end + gap * (end > _HEAD_CHARACTERS))
        )
        token, place = covering[start]
        units.tokens.append(token)
        units.spellings.append(1 + zlib.crc32(unit[0].encode()) % (SPELLINGS - 1))
        units.shapes.append(2 * place + seen[start - 1].isspace())
    return units


@dataclass(frozen=True)
class Labels:
    """Label 2k begins a run of name k and 2k + 1 continues it. The slot "" is no slot."""

    intents: list[str]
    slots: list[str]
    takes: dict[str, list[str]]
    """The slots that each action's examples have."""

    @property
    def count(self) -> int:
        return 2 * (len(self.intents) + len(self.slots))

    def encode(self, units: Units, clauses: list[Clause]) -> tuple[list[int], list[int]]:
        intents, slots = [], []
        last_clause = last_span = None
        for start, _ in units.extents:
            clause = next(clause for clause in clauses if start < clause.end)
            span = next((span for span in clause.spans if span.start <= start < span.end), None)
            intents.append(2 * self.intents.index(clause.intent) + (clause is last_clause))
            slots.append(2 * self.slots.index(span.slot) + (span is last_span) if span else 0)
            last_clause, last_span = clause, span
        return intents, slots

    def decode(self, units: Units, scores: NDArray[Any]) -> tuple[list[Clause], list[float]]:
        """The likeliest clauses, and the measures of doubt from which confidence is calibrated."""
        intent_odds = _softmax(scores[:, : 2 * len(self.intents)])
        slot_odds = _softmax(scores[:, 2 * len(self.intents) :])
        slot_path, intent_path = _best_path(slot_odds), _best_path(intent_odds)
        spans = [
            Span(self.slots[name], units.extents[first][0], units.extents[last][1])
            for name, first, last in _runs(slot_path)
            if name
        ]
        clauses, agreement = [], 1.0
        for name, first, last in _runs(intent_path):
            start, end = units.extents[first][0], units.extents[last][1]
            inside = tuple(span for span in spans if start <= span.start < end)
            odds = intent_odds[first : last + 1].mean(axis=0).reshape(-1, 2).sum(axis=1)
            name = self._fitting(name, inside, odds)
            clauses.append(Clause(self.intents[name], start, end, inside))
            agreement = min(agreement, float(odds[name]))
        weakest_slot = float(slot_odds[np.arange(len(slot_path)), slot_path].min())
        stray_clauses = abs(float(intent_odds[:, ::2].sum()) - len(clauses))
        doubts = [1 - agreement, 1 - weakest_slot, stray_clauses]
        return clauses, [float(np.log(max(doubt, 0) + 1e-4)) for doubt in doubts]

    def _fitting(self, name: int, spans: tuple[Span, ...], odds: NDArray[np.float64]) -> int:
        """An intent with slots that it never takes gives way to a plausible one that does."""
        if self.intents[name] not in self.takes:  # talk must not become a command
            return name
        slots = {span.slot for span in spans}
        fits = np.array([it in self.takes and slots <= set(self.takes[it]) for it in self.intents])
        best = int((odds * fits).argmax())
        return best if not fits[name] and fits[best] and odds[best] > PLAUSIBLE_FROM else name


def confidence(doubts: list[float], calibration: NDArray[Any]) -> float:
    return float(1 / (1 + np.exp(-np.dot(calibration, [*doubts, 1]))))


def _softmax(scores: NDArray[Any]) -> NDArray[np.float64]:
    raised = np.exp((scores - scores.max(axis=1, keepdims=True)).astype(np.float64))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))


def _best_path(odds: NDArray[np.float64]) -> list[int]:
    """Viterbi, under the one rule that a run continues only where it has begun."""
    logs = np.log(odds + 1e-30)
    labels = np.arange(odds.shape[1])
    continues = labels % 2 == 1
    totals = np.where(continues, -np.inf, logs[0])
    sources = []
    for row in logs[1:]:
        own_run = labels - 1 + (totals >= totals[labels - 1])
        sources.append(np.where(continues, own_run, totals.argmax()))
        totals = totals[sources[-1]] + row
    path = [int(totals.argmax())]
    for source in reversed(sources):
        path.append(int(source[path[-1]]))
    return path[::-1]


def _runs(path: list[int]) -> list[tuple[int, int, int]]:
    starts = [at for at, label in enumerate(path) if label % 2 == 0]
    ends = [*starts[1:], len(path)]
    return [(path[start] // 2, start, end - 1) for start, end in zip(starts, ends, strict=True)]
