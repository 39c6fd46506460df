"""Synthetic speech for tests, from a Piper voice."""

import io
import wave
from functools import cache

from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice, SynthesisConfig

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


@cache
def _voice():
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    return PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))


@cache
def spoken(text):
    """A mono WAV file's bytes. Without noise, the same text always gives the same sound."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        _voice().synthesize_wav(text, file, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    return buffer.getvalue()
