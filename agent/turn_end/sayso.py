"""Sayso's own detector: the plan that the words make, how they end and sound, and the silence."""

from pathlib import Path

import numpy as np

from agent.engines import Engines
from agent.intent.reading import UNSAID
from agent.settings import Settings
from agent.turn_end.prosody import sound_features
from agent.turn_end.protocol import Ending, Pause, TurnDetector, logistic
from agent.turn_end.wording import WEIGHTS, dangles, words_of
from executors.actions import registry
from executors.plan import Step

# The evidence is weighed for this much silence. Pauses inside a turn die out at about this rate.
EVEN_AT_SECONDS = 0.2
LOG_ODDS_PER_SECOND = 2.5
CERTAIN = 4
LIKELY_FROM = 0.4
# The sound's weights come from synthetic voices, so it may only tip a close case.
SOUND_WEIGHT, MOST_FROM_SOUND = 0.25, 0.4

# The planner cannot tell whether free talk is finished.
_FREE_TALK = {
    "general_chat",
    "ask_knowledge",
    "recall",
    "remember",
    "use_tool",
    "delegate_task",
    "handoff",
}
# Where a file's name is not all that a command needs, one of these is.
_COMPLETED_BY = {
    "append_text": {"content", "about", "from_previous"},
    "move_file": {"destination", "folder"},
    "write_code": {"task"},
    "search_files": {"query"},
}


class SaysoDetector(TurnDetector):
    reads_words = True

    def __init__(self, engines: Engines) -> None:
        self._wording = engines.wording

    def judge(self, pause: Pause) -> Ending:
        evidence = self._evidence(pause)
        return lambda silence: logistic(
            evidence + LOG_ODDS_PER_SECOND * (silence - EVEN_AT_SECONDS)
        )

    def weights(self) -> list[Path]:
        return [WEIGHTS]

    def _evidence(self, pause: Pause) -> float:
        """In log odds that the turn is over."""
        reading = pause.reading
        if not words_of(pause.text):
            return -1
        if dangles(pause.text):
            return -CERTAIN
        if pause.is_an_answer:
            return CERTAIN
        is_command = reading.steps and reading.steps[-1].intent not in _FREE_TALK
        is_complete = all(map(_is_complete, reading.steps))
        if is_command and reading.confidence >= LIKELY_FROM:
            return CERTAIN if is_complete else -CERTAIN
        wording = self._wording.get()
        sound = (
            wording.head["sound.weight"] @ sound_features(pause.speech) + wording.head["sound.bias"]
        )
        tipping = float(
            np.clip(SOUND_WEIGHT * np.nan_to_num(sound.item()), -MOST_FROM_SOUND, MOST_FROM_SOUND)
        )
        return wording.log_odds(pause.text) + tipping - bool(is_command and not is_complete)


def _is_complete(step: Step) -> bool:
    given = step.parameters
    if UNSAID in given.values():
        return False
    if needed := _COMPLETED_BY.get(step.intent):
        return bool(needed & given.keys())
    action = registry().get(step.intent)
    return bool(given or (action and "path" not in action.model_fields))


def build(settings: Settings, engines: Engines) -> TurnDetector:
    return SaysoDetector(engines)
