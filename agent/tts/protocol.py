"""What a spoken reply needs from a voice."""

from typing import Protocol

from agent.audio.decoding import Samples

VOICE_RATE = 24_000


class Voice(Protocol):
    def speak(self, sentence: str, language: str) -> Samples:
        """Mono, at `VOICE_RATE`. Raises a `SaysoError` if it has no voice for the language."""
