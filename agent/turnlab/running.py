"""Runs a detector over every labelled recording, except where its scores are stored already."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import agent
from agent.engines import Engines
from agent.intent import tagger
from agent.models.store import ModelStore
from agent.settings import Settings
from agent.stt import local
from agent.turn_end.protocol import Pause, TurnDetector
from agent.turnlab import streaming
from agent.turnlab.labelled_audio import audio_hashes, recording_of
from agent.turnlab.points import Labels
from agent.turnlab.recording import Recording, sha256_of
from agent.turnlab.timeline import Condition, Key, Mode, Stream, Timeline, key_of, stored_in

WINDOW_MS = 20_000
_PACKAGES = "sayso", "av", "ctranslate2", "faster-whisper", "numpy", "onnxruntime"


@dataclass
class Runner:
    name: str
    detector: TurnDetector
    settings: Settings
    engines: Engines
    report: Callable[[str], None]

    @cached_property
    def understand(self) -> streaming.Understand:
        return (
            streaming.with_words(self.settings, self.engines)
            if self.detector.reads_words
            else Pause
        )

    def run(
        self, labels: Labels, conditions: Sequence[Condition], mode: Mode, results: Path
    ) -> None:
        hashes, facts = audio_hashes(labels), self.detector.facts()
        if self.detector.reads_words:
            facts["languages"] = ",".join(self.settings.languages)
        blank = Timeline(
            detector=self.name,
            mode=mode,
            update_ms=1000 * self.detector.update_seconds,
            weights_sha256=facts.pop("weights_sha256", "") or self._weights_sha256(),
            code_sha256=sha256_of(*sorted(Path(agent.__file__).parent.rglob("*.py"))),
            versions={"python": platform.python_version()}
            | {name: version(name) for name in _PACKAGES}
            | facts,
            streams=[],
        )
        keys = sorted({key_of(point, mode) for point in labels.points})
        for condition in conditions:
            timeline = blank.model_copy(update={"condition": condition, "streams": []})
            known = self._known(timeline, results, hashes)
            for number, key in enumerate(keys, 1):
                if key not in known:
                    self.report(f"{self.name}, {condition}: {number} of {len(keys)}")
                    recording = recording_of(labels, key[0], key[1], hashes[key[0]])
                    known[key] = self.stream(recording, key, condition, hashes[key[0]])
            timeline.streams = list(known.values())
            timeline.write_into(results)

    def stream(
        self, recording: Recording, key: Key, condition: Condition, sha256: str = ""
    ) -> Stream:
        file, channel, decision_ms = key
        start_ms = max(0, (decision_ms or 0) - WINDOW_MS)
        frames = recording.frames(channel, user_only=condition == "user-only", start_ms=start_ms)
        from_ms = 0.0
        if decision_ms is not None:
            frames = streaming.until(decision_ms, frames)
            from_ms = decision_ms - 2000 * self.detector.update_seconds
        rows = list(streaming.scores(self.detector, frames, self.understand, from_ms))
        columns = {name: [getattr(row, name) for row in rows] for name in streaming.Row._fields}
        return Stream(
            file=file, channel=channel, decision_ms=decision_ms, audio_sha256=sha256, **columns
        )

    def _known(
        self, timeline: Timeline, results: Path, hashes: dict[str, str]
    ) -> dict[Key, Stream]:
        """A detector that never hears the other channel scores alike under both conditions."""
        differing = {"streams"} if self.detector.hears_other_channel else {"streams", "condition"}
        return {
            stream.key: stream
            for stored in stored_in(results)
            if stored.model_dump(exclude=differing) == timeline.model_dump(exclude=differing)
            for stream in stored.streams
            if stream.audio_sha256 == hashes.get(stream.file, stream.audio_sha256)
        }

    def _weights_sha256(self) -> str:
        files, settings = self.detector.weights(), self.settings
        if self.detector.reads_words:
            whisper = local.fetch(settings.with_quick_whisper(), ModelStore(settings.models))
            files += [tagger.WEIGHTS, whisper / "model.bin"]
        return sha256_of(*files) if files else ""
