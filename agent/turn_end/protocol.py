"""What a turn detector is, to the live conversation and to the turn lab alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from agent.audio.decoding import Samples
from agent.audio.vad import FRAME_SECONDS
from agent.intent.reading import Reading

LONGEST_PAUSE_SECONDS = 1.5

Ending = Callable[[float], float]
"""From the seconds of silence so far to the probability that the speaker has finished."""


@dataclass(frozen=True)
class Pause:
    speech: Samples
    """The turn so far, up to the first quiet frame."""
    text: str = ""
    reading: Reading = field(default_factory=lambda: Reading("unclear", "", 0))
    is_an_answer: bool = False
    """Sayso has asked for a name or a choice, so a fragment may be all that is coming."""


class TurnDetector(Protocol):
    """The defaults suit a detector that only judges pauses."""

    update_seconds: float = FRAME_SECONDS
    reads_words: bool = False
    hears_other_channel: bool = False

    def judge(self, pause: Pause) -> Ending:
        """Called once as each pause begins. It may be slow; the ending must not be."""

    def hear(self, user: Samples, other: Samples) -> float | None:
        """Takes every frame. Gives the score outside pauses, or None between two updates."""
        return 0

    def weights(self) -> list[Path]:
        return []

    def facts(self) -> dict[str, str]:
        """What else its scores depend on. A `weights_sha256` stands in for files."""
        return {}

    def reset(self) -> None:
        return

    def close(self) -> None:
        return


def logistic(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def after(seconds: float) -> Ending:
    return lambda silence: float(silence >= seconds)
