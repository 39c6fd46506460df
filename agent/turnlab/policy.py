"""False cut-offs against waiting time.

A policy replies once the score has passed its threshold and its least delay is over, and at its
timeout in any case. Time runs from the end of speech, and a score counts once it is computed.
"""

import json
from bisect import bisect_right
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agent.audio.vad import FRAME_SECONDS, SPEECH_ENDS_BELOW, SpeechScorer
from agent.turnlab.points import Labels, Point
from agent.turnlab.running import recording_of
from agent.turnlab.scoring import interval, share
from agent.turnlab.timeline import Stream, Timeline, key_of

THRESHOLDS = np.arange(1, 20) / 20
DELAYS_MS = np.arange(0, 1001, 50)
TIMEOUTS_MS = np.array([*range(300, 1000, 100), 1000, 1250, 1500, 2000, 3000])
WAITS_MS = (300, 400, 500, 600, 800, 1000, 1500)
_SHORTEST_PAUSE_MS = 100
# Labels and the voice detector seldom agree exactly on where speech stops.
_TOLERANCE_MS = 300

Spans = list[list[float]]


class Gap(NamedTuple):
    point: Point
    start_ms: float
    length_ms: float


def gaps(labels: Labels, hashes: dict[str, str], results: Path) -> list[Gap]:
    """The pause that each point lies in, if any. Where the speech is, is found once and stored."""
    file = results / "speech.json"
    known: dict[str, Spans] = json.loads(file.read_bytes()) if file.exists() else {}
    found = []
    for point in labels.points:
        if (key := f"{hashes[point.file]} {point.channel}") not in known:
            known[key] = _speech(labels, point, hashes[point.file])
        spans = known[key]
        at = bisect_right(spans, [point.decision_ms])
        if at and (end := spans[at - 1][1]) <= point.decision_ms + _TOLERANCE_MS:
            found.append(Gap(point, end, spans[at][0] - end if spans[at:] else np.inf))
    (partial := file.with_suffix(".partial")).write_text(json.dumps(known))
    partial.replace(file)
    return found


def _speech(labels: Labels, point: Point, sha256: str) -> Spans:
    scorer, spans = SpeechScorer(), Spans()
    recording = recording_of(labels, point.file, point.channel, sha256)
    for time_ms, user, _ in recording.frames(point.channel, user_only=True):
        if scorer.feed(user)[0] > SPEECH_ENDS_BELOW:
            start_ms = time_ms - 1000 * FRAME_SECONDS
            if not spans or start_ms - spans[-1][1] >= _SHORTEST_PAUSE_MS:
                spans.append([start_ms, time_ms])
            spans[-1][1] = time_ms
    return spans


def policy_view(timeline: Timeline, pauses: Sequence[Gap], seed: int) -> list[dict[str, Any]]:
    """For each mean wait, the policy with the fewest cut-offs. `held_out` figures judge each call
    by the policy that is best for all the others."""
    streams = {stream.key: stream for stream in timeline.streams}
    pauses = [gap for gap in pauses if key_of(gap.point, "streaming") in streams]
    calls = {file: at for at, file in enumerate(dict.fromkeys(gap.point.file for gap in pauses))}
    policies = list(product(THRESHOLDS, DELAYS_MS, TIMEOUTS_MS))
    # By call and policy: cut-offs, holds, time waited, ends.
    tallies = np.zeros((len(calls), len(policies), 4), np.float32)
    for gap in pauses:
        passed = _passing_times(streams[key_of(gap.point, "streaming")], gap)
        replies = np.minimum(np.maximum(passed[:, None], DELAYS_MS)[..., None], TIMEOUTS_MS).ravel()
        column = 2 * gap.point.may_reply
        own = tallies[calls[gap.point.file]]
        own[:, column] += replies if gap.point.may_reply else replies < gap.length_ms
        own[:, column + 1] += 1
    total = tallies.sum(axis=0)
    if not (total[0, 1] and total[0, 3]):
        return []
    rows = []
    for wait_ms in WAITS_MS:
        best = _best(total, wait_ms)
        held_out = np.array([own[_best(total - own, wait_ms)] for own in tallies])
        row: dict[str, Any] = dict(
            zip(
                ("threshold", "least_delay_ms", "timeout_ms"),
                map(float, policies[best]),
                strict=True,
            )
        )
        row = {"wait_ms": wait_ms, **_outcome(total[best]), **row}
        for name, figure in _outcome(held_out.sum(axis=0)).items():
            row[f"held_out_{name}"] = figure if len(calls) > 1 else None
        bounds = interval(held_out, lambda sums: share(sums[:, 0], sums[:, 1]), seed)
        rows.append(
            row | {"held_out_interval": bounds, "holds": int(total[0, 1]), "ends": int(total[0, 3])}
        )
    return rows


def _passing_times(stream: Stream, gap: Gap) -> np.ndarray:
    """When, in the pause, each threshold is first known to be passed."""
    seen = slice(
        stream.last_by(gap.start_ms) + 1, stream.last_by(gap.start_ms + TIMEOUTS_MS[-1]) + 1
    )
    ready = np.add(stream.time_ms[seen], stream.compute_ms[seen]) - gap.start_ms
    passes = np.array(stream.score[seen]) > THRESHOLDS[:, None]
    return np.asarray(np.where(passes, ready, np.inf).min(axis=1, initial=np.inf))


def _best(total: np.ndarray, wait_ms: float) -> int:
    """The shorter wait settles a tie."""
    waits = total[:, 2] / np.maximum(total[:, 3], 1)
    return int(np.lexsort((waits, total[:, 0], waits > wait_ms))[0])


def _outcome(tally: np.ndarray) -> dict[str, float]:
    cut_offs, holds, waited, ends = map(float, tally)
    return {"false_cutoffs": round(cut_offs / holds, 4), "mean_wait_ms": round(waited / ends)}
