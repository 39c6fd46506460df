"""A converted text encoder and its tokenizer."""

from functools import lru_cache
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer


class Encoder:
    def __init__(self, folder: Path, threads: int) -> None:
        self.tokenizer = _tokenizer((folder / "tokenizer.json").read_bytes())
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=threads)

    def states(self, rows: list[list[int]]) -> NDArray[np.float32]:
        """By row, token and dimension. Shorter rows are padded."""
        return np.array(self._model.forward_batch(rows).last_hidden_state)


# Encoders of one family share a tokenizer, which is slower to load than they are.
@lru_cache(maxsize=1)
def _tokenizer(definition: bytes) -> Tokenizer:
    tokenizer = Tokenizer.from_buffer(definition)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
