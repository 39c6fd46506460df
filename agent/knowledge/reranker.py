"""A cross-encoder that reads a question beside a text, and says whether the text answers it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from agent.knowledge import embedder
from agent.models.encoder import Encoder
from agent.models.store import ModelStore
from agent.settings import Settings

MOST_TOKENS = 400
_MOST_QUESTION_CHARACTERS = 300


class Reranker:
    def __init__(self, folder: Path, embedder_folder: Path) -> None:
        """Its own tokenizer is XLM-R's too, in another file."""
        self._encoder = Encoder(folder, tokenizer_from=embedder_folder)
        self._head = load_file(folder / "head.safetensors")
        self.relevance("warm", ["up"])

    def relevance(self, question: str, texts: Sequence[str]) -> list[float]:
        """Log odds. One text at a time, since padding costs more than a batch saves."""
        return [self._log_odds(question[:_MOST_QUESTION_CHARACTERS], text) for text in texts]

    def _log_odds(self, question: str, text: str) -> float:
        head, ids = self._head, self._encoder.tokenizer.encode(question, text).ids
        first = self._encoder.states([[*ids[:-1][:MOST_TOKENS], ids[-1]]])[0, 0]
        hidden = np.tanh(head["dense.weight"] @ first + head["dense.bias"])
        return float((head["out_proj.weight"] @ hidden + head["out_proj.bias"])[0])


def fetch(settings: Settings, store: ModelStore) -> Path:
    def convert(source: Path, target: Path) -> None:
        from agent.models.ct2 import convert_reranker

        convert_reranker(source, target)

    return store.prepare(settings.reranker_model, "int8", convert)


def build(settings: Settings, store: ModelStore) -> Reranker:
    return Reranker(fetch(settings, store), embedder.fetch(settings, store))
