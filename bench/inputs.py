"""What the benchmarks are fed: rows of JSON Lines, seeded samples, and synthesised speech."""

import io
import json
import wave
from argparse import Namespace
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from huggingface_hub import hf_hub_download

from executors.errors import SaysoError

if TYPE_CHECKING:
    from piper_tts import PiperVoice


VOICE = "en/en_US/john/medium/en_US-john-medium.onnx"
WARM_UP = "Create a folder called warm up."


def read_rows(file: Path, *required: str) -> list[dict[str, Any]]:
    try:
        rows = [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]
    except ValueError as error:
        raise SaysoError(f"{file} is not JSON Lines: {error}") from error
    if not all(isinstance(row, dict) and row.keys() >= set(required) for row in rows):
        raise SaysoError(f"Every row of {file} needs {' and '.join(required)}.")
    return rows


def sample[T](items: Sequence[T], options: Namespace) -> list[T]:
    if not items:
        raise SaysoError("No input is left to measure.")
    return Random(options.seed).sample(items, min(len(items), options.limit or len(items)))


def synthesised(text: str) -> bytes:
    """A WAV file. Piper's noise is off, so that every run hears the same clips."""
    from piper_tts import SynthesisConfig

    # Left to itself, Piper runs an extension's letters into the next word.
    text = text.replace(".txt", " dot T X T")
    recording = io.BytesIO()
    with wave.open(recording, "wb") as writer:
        _piper().synthesize_wav(text, writer, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    return recording.getvalue()


@cache
def _piper() -> PiperVoice:
    from piper_tts import PiperVoice

    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    return PiperVoice.load(model, config)
