"""Where the two realtime services differ."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from agent.settings import Settings
from agent.tts.protocol import VOICE_RATE

Session = dict[str, Any]


@dataclass(frozen=True)
class Dialect:
    input_rate: int
    audio_event: str
    words_event: str
    session: Callable[[Settings, Sequence[str]], Session]
    """Push-to-talk, with transcription. It takes the names that may be spoken."""


def _openai(settings: Settings, hints: Sequence[str]) -> Session:
    pcm = {"type": "audio/pcm", "rate": VOICE_RATE}
    transcription: Session = {"model": settings.openai_stt_model}
    if settings.openai_stt_model.startswith("gpt-transcribe"):
        transcription |= {"languages": list(settings.languages)} | (
            {"keywords": list(hints)} if hints else {}
        )
    return {
        "type": "realtime",
        "output_modalities": ["audio"],
        "audio": {
            "input": {"format": pcm, "transcription": transcription, "turn_detection": None},
            "output": {"format": pcm, "voice": settings.realtime_voice or settings.openai_voice},
        },
    }


def _dashscope(settings: Settings, hints: Sequence[str]) -> Session:
    return {
        "modalities": ["text", "audio"],
        "input_audio_format": "pcm16",
        "output_audio_format": "pcm16",
        "input_audio_transcription": {"model": None},  # the service's own choice
        "turn_detection": None,
    } | ({"voice": settings.realtime_voice} if settings.realtime_voice else {})


DIALECTS = {
    "openai": Dialect(
        VOICE_RATE, "response.output_audio.delta", "response.output_audio_transcript.delta", _openai
    ),
    "dashscope": Dialect(
        16_000, "response.audio.delta", "response.audio_transcript.delta", _dashscope
    ),
}
