"""No voice: replies are text alone."""

import numpy as np

from agent.audio.decoding import Samples
from agent.models.store import ModelStore
from agent.settings import Settings


class Silent:
    def speak(self, sentence: str, language: str) -> Samples:
        return np.zeros(0, np.int16)


def fetch(_settings: Settings, _store: ModelStore) -> None:
    """There is nothing to download."""


def build(_settings: Settings, _store: ModelStore) -> Silent:
    return Silent()
