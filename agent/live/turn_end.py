"""Decides how long a pause must last before the speaker's turn is over."""

from dataclasses import dataclass
from typing import Protocol

from agent.audio.decoding import Samples
from agent.intent.reading import UNSAID, Reading
from agent.live.phrases import dangles
from executors.actions import registry
from executors.plan import Step

LONGEST_PAUSE_SECONDS = 1.5
DOUBTFUL_PAUSE_SECONDS = 0.6
LIKELY_FROM = 0.4

# Where a file's name is not all that a command needs, one of these is.
_COMPLETED_BY = {
    "append_text": {"content", "about", "from_previous"},
    "move_file": {"destination", "folder"},
    "write_code": {"task"},
    "search_files": {"query"},
}


@dataclass(frozen=True)
class Pause:
    speech: Samples
    text: str
    reading: Reading
    is_an_answer: bool
    """Sayso has asked for a name or a choice, so a fragment may be all that is coming."""


class TurnDetector(Protocol):
    def silence_needed(self, pause: Pause) -> float:
        """Seconds of silence that end the turn, at most `LONGEST_PAUSE_SECONDS`."""


class PlanDetector:
    """A complete command ends the turn at once, and one that lacks something waits."""

    def silence_needed(self, pause: Pause) -> float:
        reading = pause.reading
        if dangles(pause.text):
            return LONGEST_PAUSE_SECONDS
        if pause.is_an_answer:
            return 0
        if reading.kind == "unclear" or not all(map(_is_complete, reading.steps)):
            return LONGEST_PAUSE_SECONDS
        is_likely = reading.confidence >= LIKELY_FROM
        chats = any(step.intent == "general_chat" for step in reading.steps)
        is_finished = pause.text.endswith(("?", "？")) if chats else is_likely
        return 0 if is_finished and reading.steps else DOUBTFUL_PAUSE_SECONDS


def _is_complete(step: Step) -> bool:
    given = step.parameters
    if UNSAID in given.values():
        return False
    if needed := _COMPLETED_BY.get(step.intent):
        return bool(needed & given.keys())
    action = registry().get(step.intent)
    return bool(given or (action and "path" not in action.model_fields))
