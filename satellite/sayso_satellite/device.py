"""What the satellite needs from a thing with a microphone and a speaker."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

INPUT_RATE, OUTPUT_RATE = 16_000, 24_000

State = Literal["STARTING", "READY", "LISTENING", "THINKING", "SPEAKING", "RECOVERING", "ERROR"]
Touch = Literal["key", "back", "screen"]
Event = dict[str, Any]

Read = Callable[[float], bytes]
"""Gives the next mono PCM16, or nothing once that many seconds have passed."""
IsOver = Callable[[float], bool]
"""Waits that many seconds at most for the playback to end."""


class Device(Protocol):
    """Any error from its microphone or speaker is a fault that the satellite recovers from."""

    @property
    def is_stopping(self) -> bool:
        return False

    def microphone(self) -> AbstractContextManager[Read]: ...

    def playing(self, pcm: bytes) -> AbstractContextManager[IsOver]:
        """Leaving it stops the sound."""

    def touches(self) -> list[Touch]:
        """Those since the last call."""

    def show(self, state: State) -> None: ...

    def publish(self, event: Event) -> None: ...
