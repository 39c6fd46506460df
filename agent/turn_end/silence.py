"""The usual detector: a fixed stretch of silence ends the turn."""

from agent.engines import Engines
from agent.settings import Settings
from agent.turn_end.protocol import Ending, Pause, TurnDetector, logistic

SILENCE_SECONDS = 0.6


class SilenceDetector(TurnDetector):
    def judge(self, pause: Pause) -> Ending:
        return lambda silence: logistic(8 * (silence - SILENCE_SECONDS))


def build(settings: Settings, engines: Engines) -> TurnDetector:
    return SilenceDetector()
