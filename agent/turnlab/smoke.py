"""Shows on a real recording that a detector is repeatable and causal."""

from dataclasses import replace

import numpy as np

from agent.turnlab.labelled_audio import audio_hashes, recording_of
from agent.turnlab.points import Labels
from agent.turnlab.recording import Recording
from agent.turnlab.running import Runner
from agent.turnlab.timeline import Condition

_AFTER_MS = 1500


def smoke(runner: Runner, labels: Labels, seed: int) -> dict[str, bool]:
    """Takes the first recording up to a little past its third point."""
    file, channel = labels.points[0].file, labels.points[0].channel
    times = sorted(
        it.decision_ms for it in labels.points if (it.file, it.channel) == (file, channel)
    )
    whole = recording_of(labels, file, channel, audio_hashes(labels)[file])
    cut_ms = min(times[:3][-1], whole.duration_ms)
    original = whole.samples[:, : int((cut_ms + _AFTER_MS) * whole.rate / 1000)]
    noise = np.random.default_rng(seed).integers(-9000, 9000, original.shape, np.int16)
    is_future = np.arange(original.shape[1]) >= np.ceil(cut_ms * whole.rate / 1000)
    is_other = np.arange(len(original))[:, None] != channel

    def scores(
        recording: Recording, condition: Condition, by_ms: float = np.inf
    ) -> list[tuple[float, float]]:
        stream = runner.stream(recording, (file, channel, None), condition)
        return [row for row in zip(stream.time_ms, stream.score, strict=True) if row[0] <= by_ms]

    same, other_future, other_voice = (
        replace(whole, samples=np.where(changed, noise, original))
        for changed in (False, is_future, is_other)
    )
    first = scores(same, "both")
    past = [row for row in first if row[0] <= cut_ms]
    return {
        "two runs agree": bool(first) and first == scores(same, "both"),
        "future audio changes nothing": past == scores(other_future, "both", cut_ms),
        "the muted channel changes nothing": scores(same, "user-only")
        == scores(other_voice, "user-only"),
    }
