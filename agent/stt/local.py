"""The default recogniser: Whisper with its window cut to the clip, and retries where in doubt."""

from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import numpy as np

from agent.audio.decoding import SAMPLE_RATE, Samples
from agent.audio.vad import speech_pieces
from agent.jobs import Job
from agent.models.store import WEIGHT_FILES, ModelStore
from agent.results import Transcript
from agent.settings import Settings
from agent.stt.hearing import joined
from agent.stt.whisper import Whisper

FULL_WINDOW_SECONDS = 30
# Whisper repeats itself when too little silence follows the speech.
SHORTEST_WINDOW_SECONDS = 8
TRAILING_SECONDS = 3
TIMED_TRAILING_SECONDS = 2
CAREFUL_BELOW = -0.35
# In longer speech Whisper may stop at what sounds like a goodbye, which only timestamps reveal.
TIMED_FROM_SECONDS = 15
MOST_UNHEARD_SECONDS = 2


class LocalWhisper:
    max_seconds = 19  # attention is quadratic, while still shorter pieces lose words

    def __init__(self, folder: Path, device: str, threads: int, *, hurried: bool) -> None:
        """A `hurried` one never tries again."""
        self._hurried = hurried
        self._whisper = whisper = Whisper(folder, device, threads)
        whisper.decode([whisper.encode(np.zeros(0, np.int16), 1, ["en"])])

    def recognise(
        self, speech: Samples, languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript:
        return self.recognise_together([speech], languages, hints, job)

    def recognise_together(
        self, pieces: Sequence[Samples], languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript:
        """One pass over the decoder's weights serves every long piece."""
        if len(pieces) == 1 and len(pieces[0]) < TIMED_FROM_SECONDS * SAMPLE_RATE:
            return self._short(pieces[0], languages, hints, job)
        return self._long(pieces, languages, job)

    def _long(self, pieces: Sequence[Samples], languages: Sequence[str], job: Job) -> Transcript:
        whisper, windows, parts = self._whisper, [], []
        seconds = _window(max(pieces, key=len), TIMED_TRAILING_SECONDS)
        for piece in pieces:
            windows.append(whisper.encode(piece, seconds, languages))
            job.stop_if_cancelled()
        attempts = whisper.decode(windows, timed=True)
        for piece, window, attempt in zip(pieces, windows, attempts, strict=True):
            job.stop_if_cancelled()
            if attempt.ran_on:
                halves = speech_pieces(piece, attempt.seconds / 2 + 2)
                parts += [self._short(half, languages, [], job) for half in halves]
                continue
            if attempt.suspect and not self._hurried:
                (careful,) = whisper.decode([window], timed=True, after=attempt)
                attempt = attempt if careful.ran_on else careful
            if attempt.invented:
                continue
            parts.append(attempt.transcript)
            if attempt.seconds - attempt.heard_seconds > MOST_UNHEARD_SECONDS:
                rest = piece[int(max(1, attempt.heard_seconds) * SAMPLE_RATE) :]
                parts.append(self.recognise(rest, languages, [], job))
        return joined(parts)

    def _short(
        self, speech: Samples, languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript:
        whisper = self._whisper
        encoded = whisper.encode(speech, _window(speech, TRAILING_SECONDS), languages)
        job.stop_if_cancelled()
        (attempt,) = whisper.decode([encoded], hints)
        if self._hurried:
            return Transcript() if attempt.invented else attempt.transcript
        # Whisper may take hinted words as already written and skip them, or hear them in noise.
        if hints and (attempt.suspect or attempt.sparse or attempt.is_led_by(hints)):
            job.stop_if_cancelled()
            (attempt,), hints = whisper.decode([encoded]), []
        if attempt.suspect or attempt.mean_log_probability < CAREFUL_BELOW:
            job.stop_if_cancelled()
            encoded = whisper.encode(speech, FULL_WINDOW_SECONDS, languages)
            job.stop_if_cancelled()
            (careful,) = whisper.decode([encoded], hints, after=attempt)
            if attempt.is_a_noise(careful):
                return Transcript()
            is_led_astray = hints and (careful.sparse or careful.is_led_by(hints))
            attempt = attempt if is_led_astray else careful
        return Transcript() if attempt.invented else attempt.transcript


def _window(speech: Samples, trailing_seconds: float) -> float:
    wanted = len(speech) / SAMPLE_RATE + trailing_seconds
    return min(FULL_WINDOW_SECONDS, max(SHORTEST_WINDOW_SECONDS, wanted))


def fetch(settings: Settings, store: ModelStore) -> Path:
    def convert(source: Path, target: Path) -> None:
        from agent.models.ct2 import convert_whisper

        convert_whisper(source, target)

    name = settings.whisper_model
    if "/" not in name and "\\" not in name:
        name = f"openai/whisper-{name}"
    return store.prepare(name, "int8", convert, (*WEIGHT_FILES, "model.bin", "vocabulary.*"))


def build(settings: Settings, store: ModelStore, *, hurried: bool = False) -> LocalWhisper:
    folder = fetch(settings, store)
    if settings.device == "auto" and ctranslate2.get_cuda_device_count():
        try:
            return LocalWhisper(folder, "cuda", settings.threads, hurried=hurried)
        except RuntimeError as error:
            store.report(f"The GPU cannot be used ({error}); using the CPU", None)
    return LocalWhisper(folder, "cpu", settings.threads, hurried=hurried)
