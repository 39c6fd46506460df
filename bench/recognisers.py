"""Sayso's recogniser and its peers, each from an audio file's bytes to text."""

import io
from collections.abc import Callable

import torch
import transformers
from faster_whisper import WhisperModel

from agent.audio.decoding import SAMPLE_RATE, decode, to_floats
from agent.models.store import ModelStore
from agent.runtime import Runtime
from agent.settings import Settings
from agent.stt.local import FULL_WINDOW_SECONDS, fetch
from bench.report import versions

Transcribe = Callable[[bytes], str]


def _repository(settings: Settings) -> str:
    name = settings.whisper_model
    return name if "/" in name else f"openai/whisper-{name}"


def described(settings: Settings, beams: int) -> str:
    return (
        f"{_repository(settings)}: int8 in Sayso and faster-whisper, fp32 in transformers; "
        f"the peers on their defaults with a beam of {beams}; none told the language "
        f"({versions('ctranslate2', 'faster-whisper', 'transformers', 'torch')})"
    )


def _sayso(runtime: Runtime, _peer_beams: int) -> Transcribe:
    return lambda audio: runtime.transcribe(io.BytesIO(audio)).text


def _faster_whisper(runtime: Runtime, beams: int) -> Transcribe:
    settings = runtime.settings
    folder = fetch(settings, ModelStore(settings.models))
    model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=settings.threads)

    def transcribe(audio: bytes) -> str:
        # Its own decoder passes an option that PyAV no longer has.
        segments, _ = model.transcribe(to_floats(decode(io.BytesIO(audio))), beam_size=beams)
        return "".join(segment.text for segment in segments)

    return transcribe


def _transformers(runtime: Runtime, beams: int) -> Transcribe:
    torch.set_num_threads(runtime.settings.threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    pipeline = transformers.pipeline(
        "automatic-speech-recognition",
        _repository(runtime.settings),
        device="cpu",
        dtype=torch.float32,
    )

    def transcribe(audio: bytes) -> str:
        # Given bytes, the pipeline would start an ffmpeg process; this decoding is quicker.
        samples = to_floats(decode(io.BytesIO(audio)))
        is_long = len(samples) > FULL_WINDOW_SECONDS * SAMPLE_RATE
        decoding = {"num_beams": beams}
        heard = pipeline(samples, return_timestamps=is_long or None, generate_kwargs=decoding)
        return str(heard["text"])

    return transcribe


RECOGNISERS = {"sayso": _sayso, "faster-whisper": _faster_whisper, "transformers": _transformers}
