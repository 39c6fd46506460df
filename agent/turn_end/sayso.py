"""Sayso's own detector: the plan that the words make, how they end and sound, and the silence."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from agent.engines import Engines
from agent.intent.reading import UNSAID
from agent.live.phrases import dangles
from agent.settings import Settings
from agent.turn_end.prosody import sound_features
from agent.turn_end.protocol import Ending, Pause, TurnDetector, logistic
from agent.turn_end.wording import word_features, words_of
from executors.actions import registry
from executors.plan import Step

WEIGHTS = Path(str(files("prompts").joinpath("turn_end.safetensors")))

# The evidence is weighed for this much silence. Pauses inside a turn die out at about this rate.
EVEN_AT_SECONDS = 0.2
LOG_ODDS_PER_SECOND = 2.5
CERTAIN = 4
LIKELY_FROM = 0.4
# The sound's weights come from synthetic voices, so it may only tip a close case.
SOUND_WEIGHT, MOST_FROM_SOUND = 0.5, 0.8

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
        self._embedder = engines.embedder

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
        if reading.steps and reading.steps[-1].intent not in _FREE_TALK:
            if not all(map(_is_complete, reading.steps)):
                return -CERTAIN
            if reading.confidence >= LIKELY_FROM:
                return CERTAIN
        head, (meanings, marks) = _head(), word_features(pause.text, self._embedder.get())
        hidden = head["meanings.weight"] @ meanings + head["meanings.bias"]
        hidden = np.maximum(0, hidden + head["marks.weight"][marks].sum(axis=0))
        words = (head["out.weight"] @ hidden + head["out.bias"]).item()
        sound = np.nan_to_num(
            head["sound.weight"] @ sound_features(pause.speech) + head["sound.bias"]
        )
        return float(
            words + np.clip(SOUND_WEIGHT * sound.item(), -MOST_FROM_SOUND, MOST_FROM_SOUND)
        )


@cache
def _head() -> dict[str, NDArray[np.float32]]:
    return {name: tensor.astype(np.float32) for name, tensor in load_file(WEIGHTS).items()}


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
