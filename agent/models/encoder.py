"""A converted text encoder and its tokenizer."""

import hashlib
from functools import lru_cache
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from agent.models.store import ModelStore


class Encoder:
    def __init__(self, folder: Path, tokenizer_from: Path | None = None) -> None:
        self.tokenizer = _tokenizer(((tokenizer_from or folder) / "tokenizer.json").read_bytes())
        # These are so small that a second thread costs more in waking than it saves.
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=1)

    def states(self, rows: list[list[int]]) -> NDArray[np.float32]:
        """By row, token and dimension. Shorter rows are padded."""
        return np.array(self._model.forward_batch(rows).last_hidden_state)


# Encoders of one family share a tokenizer, which takes 0.3 GB and is slower to load than they are.
@lru_cache(maxsize=1)
def _tokenizer(definition: bytes) -> Tokenizer:
    tokenizer = Tokenizer.from_buffer(definition)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def fetch_adapted(name: str, weights: Path, store: ModelStore) -> Path:
    """The first layers of a BERT encoder, with the adapters of one of Sayso's files merged in."""

    def convert(source: Path, target: Path) -> None:
        from agent.models.ct2 import convert_bert

        convert_bert(source, target, load_file(weights), int(metadata_of(weights)["layers"]))

    version = hashlib.sha256(weights.read_bytes()).hexdigest()[:12]
    return store.prepare(name, f"{weights.stem}-{version}", convert)


def metadata_of(weights: Path) -> dict[str, str]:
    with safe_open(weights, "np") as opened:
        return dict(opened.metadata())
