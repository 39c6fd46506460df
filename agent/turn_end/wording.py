"""How a turn's words end, as the features that the learned head reads."""

import re
import zlib

import numpy as np
from numpy.typing import NDArray

from agent.intent.script import plain
from agent.knowledge.embedder import Embedder

ENDINGS = 4096
_WINDOWS = 28, 6
_LONGEST_COUNTED = 12
_WORD = re.compile(r"[一-鿿]|[^\W_一-鿿]+(?:'[a-z]+)?")


def words_of(text: str) -> list[str]:
    return _WORD.findall(plain(text[-600:]).replace("’", "'"))


def word_features(text: str, embedder: Embedder) -> tuple[NDArray[np.float32], list[int]]:
    """Meanings of its end, and hashes of its last words, its length and its question mark.

    Other punctuation is dropped, since Whisper closes half a sentence with a full stop too."""
    words = words_of(text)
    windows = [re.sub(r"(?<=[一-鿿]) (?=[一-鿿])", "", " ".join(words[-n:])) for n in _WINDOWS]
    wide, near = embedder.token_states(windows)
    meanings = np.concatenate([wide.mean(axis=0), near.mean(axis=0), wide[-2]])
    marks = [*(" ".join(words[-n:]) for n in (1, 2, 3)), f"#{min(len(words), _LONGEST_COUNTED)}"]
    marks.append(f"?{text.rstrip().endswith(('?', '？'))}")
    return meanings, [zlib.crc32(mark.encode()) % ENDINGS for mark in marks]
