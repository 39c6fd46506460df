"""Push-to-talk: the client says where an utterance ends, and nothing here second-guesses it."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from agent.audio.decoding import SAMPLE_RATE
from agent.live.utterances import LONGEST_UTTERANCE_SECONDS, Utterance

# With room for a client's pre-roll.
_MOST_BYTES = 2 * SAMPLE_RATE * (LONGEST_UTTERANCE_SECONDS + 5)


class Commits:
    """Takes the place of `Utterances`."""

    def __init__(self) -> None:
        self.waiting: deque[Utterance] = deque()
        self.heard_at = float("inf")
        self._pcm = bytearray()
        self._open: Utterance | None = None

    @property
    def is_hearing(self) -> bool:
        return bool(self._open or self.waiting)

    def hear(self, pcm: bytes, now: float) -> Iterator[Utterance]:
        is_new = not self._open
        self._open = utterance = self._open or Utterance(
            [], now, float("inf"), now, False, is_closed=True
        )
        utterance.last_voiced = now
        utterance.broke_off |= len(self._pcm) + len(pcm) > _MOST_BYTES
        self._pcm += pcm[: _MOST_BYTES - len(self._pcm)]
        if is_new:
            yield utterance

    def silence_seconds(self, utterance: Utterance, now: float) -> float:
        return 0

    def commit(self) -> bool:
        if utterance := self._open:
            utterance.frames = [np.frombuffer(self._pcm, "<i2", len(self._pcm) // 2)]
            self.waiting.append(utterance)
            self._open, self._pcm = None, bytearray()
        return bool(utterance)

    def drop_all(self) -> None:
        self.waiting.clear()
        self._open, self._pcm = None, bytearray()
