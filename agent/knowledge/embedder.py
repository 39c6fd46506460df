"""Text as vectors, from the planner's base encoder, which knows that groceries are shopping."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agent.models.encoder import Encoder
from agent.models.store import ModelStore
from agent.settings import Settings

# The longest text that the model was trained on.
MOST_TOKENS = 128


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._encoder = Encoder(folder)
        self.meanings(["warm up"])

    def meanings(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text."""
        encode = self._encoder.tokenizer.encode
        rows = [encode(text[: 8 * MOST_TOKENS]).ids[:MOST_TOKENS] for text in texts]
        states = zip(self._encoder.states(rows), rows, strict=True)
        means = np.stack([own[: len(row)].mean(axis=0) for own, row in states])
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))


def fetch(settings: Settings, store: ModelStore) -> Path:
    def convert(source: Path, target: Path) -> None:
        from agent.models.ct2 import convert_bert

        convert_bert(source, target, {})

    return store.prepare(settings.planner_model, "int8", convert)


def build(settings: Settings, store: ModelStore) -> Embedder:
    return Embedder(fetch(settings, store))
