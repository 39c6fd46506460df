"""The pause in the speech that each point lies in."""

import json
from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.atomic_file import write_atomically
from agent.audio.vad import FRAME_SECONDS, SPEECH_ENDS_BELOW, SpeechScorer
from agent.turnlab.labelled_audio import recording_of
from agent.turnlab.points import Labels, Point

_SHORTEST_PAUSE_MS = 100
# Labels and the voice detector seldom agree exactly on where speech stops.
_TOLERANCE_MS = 300

Spans = list[list[float]]


class Gap(NamedTuple):
    point: Point
    start_ms: float
    length_ms: float


def gaps(labels: Labels, hashes: dict[str, str], results: Path) -> list[Gap]:
    """A point in mid-speech has none. Where the speech is, is found once and stored."""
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
    write_atomically(file, json.dumps(known).encode())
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
