"""Passage vectors in memory, searched exactly. At a byte a dimension, 100,000 take 38 MB."""

from collections.abc import Sequence
from sqlite3 import Row

import numpy as np
from numpy.typing import NDArray
from usearch.index import search

Vector = NDArray[np.int8]


def quantized(vectors: NDArray[np.float32]) -> Vector:
    """Each on a scale of its own, which a cosine does not see."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True)
    return np.asarray(np.round(127 * vectors / largest), np.int8)


def best_cosine(vector: Vector, others: bytes) -> float:
    one = vector.astype(np.float32)
    rows = np.frombuffer(others, np.int8).reshape(-1, len(one)).astype(np.float32)
    return float((rows @ one / np.linalg.norm(rows, axis=1)).max() / np.linalg.norm(one))


class Vectors:
    def __init__(self) -> None:
        self.ids: list[int] = []
        self._rows = bytearray()

    def extend(self, rows: Sequence[Row]) -> None:
        """Each row is an id and a vector's bytes."""
        self.ids += (number for number, _ in rows)
        self._rows += b"".join(vector for _, vector in rows)

    def nearest(self, vector: Vector, count: int) -> list[int]:
        if not self.ids:
            return []
        matrix = np.frombuffer(self._rows, np.int8).reshape(len(self.ids), -1)
        count = min(count, len(self.ids))
        found = search(matrix, vector, count, "cos", exact=True, threads=1)
        return [self.ids[row] for row in found.keys]
