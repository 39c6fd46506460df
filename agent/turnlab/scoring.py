"""Holds a timeline against the labels."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent.turnlab.points import Point
from agent.turnlab.timeline import Timeline, key_of

THRESHOLD = 0.5
RESAMPLES = 2000

Counts = NDArray[Any]
"""True positives, false negatives, false positives and true negatives, on the last axis."""


@dataclass(frozen=True)
class Prediction:
    point: Point
    score_time_ms: float | None
    """Of the last score by the decision, even if it is too old to count."""
    score: float | None

    def outcome(self, threshold: float = THRESHOLD) -> str:
        if self.score is None:
            return "unavailable"
        replies = self.score > threshold
        return ("T" if replies == self.point.may_reply else "F") + ("P" if replies else "N")


def predictions(timeline: Timeline, points: Sequence[Point]) -> list[Prediction]:
    streams = {stream.key: stream for stream in timeline.streams}
    made = []
    for point in points:
        stream = streams.get(key_of(point, timeline.mode))
        if not stream or (at := stream.last_by(point.decision_ms)) < 0:
            made.append(Prediction(point, None, None))
            continue
        is_fresh = point.decision_ms - stream.time_ms[at] <= 2 * timeline.update_ms
        made.append(Prediction(point, stream.time_ms[at], stream.score[at] if is_fresh else None))
    return made


def figures(made: Sequence[Prediction], threshold: float = THRESHOLD) -> dict[str, Any]:
    """A share of no points is None."""
    counts = _counts(made, threshold)
    return {
        "points": len(made),
        "unavailable": len(made) - int(counts.sum()),
        "accuracy": _fraction(_accuracy(counts)),
        "balanced_accuracy": _fraction(_balanced_accuracy(counts)),
        **dict(zip(("tp", "fn", "fp", "tn"), map(int, counts), strict=True)),
    }


def summary(made: Sequence[Prediction], seed: int) -> dict[str, Any]:
    calls: dict[str, list[Prediction]] = defaultdict(list)
    for prediction in made:
        calls[prediction.point.file].append(prediction)
    counts = np.array([_counts(own, THRESHOLD) for own in calls.values()])
    return figures(made) | {
        "threshold": THRESHOLD,
        "confidence_intervals": {
            "accuracy": interval(counts, _accuracy, seed),
            "balanced_accuracy": interval(counts, _balanced_accuracy, seed),
        },
        "per_call": {file: figures(own) for file, own in calls.items()},
    }


def interval(
    by_call: NDArray[Any], measure: Callable[[NDArray[Any]], NDArray[Any]], seed: int
) -> list[float] | None:
    """95%, by drawing whole calls, since one call's points are not independent."""
    calls = len(by_call)
    drawn = np.random.default_rng(seed).multinomial(calls, np.full(calls, 1 / calls), RESAMPLES)
    measured = measure(drawn @ by_call)
    if calls < 2 or np.isnan(measured).all():
        return None
    return [round(float(bound), 4) for bound in np.nanpercentile(measured, [2.5, 97.5])]


def share(part: NDArray[Any], whole: NDArray[Any]) -> NDArray[Any]:
    with np.errstate(invalid="ignore"):
        return np.asarray(part / whole)


def _counts(made: Sequence[Prediction], threshold: float) -> Counts:
    outcomes = [prediction.outcome(threshold) for prediction in made]
    return np.array([outcomes.count(name) for name in ("TP", "FN", "FP", "TN")])


def _accuracy(counts: Counts) -> NDArray[Any]:
    return share(counts[..., 0] + counts[..., 3], counts.sum(axis=-1))


def _balanced_accuracy(counts: Counts) -> NDArray[Any]:
    ends, holds = counts[..., :2].sum(axis=-1), counts[..., 2:].sum(axis=-1)
    return np.asarray((share(counts[..., 0], ends) + share(counts[..., 3], holds)) / 2)


def _fraction(value: NDArray[Any]) -> float | None:
    return None if np.isnan(value) else float(value)
