"""False cut-offs against waiting time.

A policy replies once the score has passed its threshold and its least delay is over, and at its
timeout in any case. Time runs from the end of speech, and a score counts once it is computed.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from agent.turnlab.gaps import Gap
from agent.turnlab.scoring import interval, share
from agent.turnlab.timeline import Stream, Timeline, key_of

THRESHOLDS = np.arange(1, 20) / 20
DELAYS_MS = np.arange(0, 1001, 50)
TIMEOUTS_MS = np.array([*range(300, 1000, 100), 1000, 1250, 1500, 2000, 3000])
WAITS_MS = (300, 400, 500, 600, 800, 1000, 1500)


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
        threshold, delay_ms, timeout_ms = map(float, policies[best])
        row: dict[str, Any] = {"wait_ms": wait_ms, **_outcome(total[best])}
        row |= {"threshold": threshold, "least_delay_ms": delay_ms, "timeout_ms": timeout_ms}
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
