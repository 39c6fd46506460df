"""Hands out a reply's audio at the pace of speech, and knows which words have been played."""

import math
from collections import deque
from collections.abc import Iterator

from agent.audio.decoding import Samples
from agent.tts.protocol import VOICE_RATE

CHUNK_SAMPLES = 80 * VOICE_RATE // 1000
# Enough to ride out a busy moment, and little for a client to throw away.
LEAD_SAMPLES = 3 * CHUNK_SAMPLES


class Playout:
    def __init__(self, *, paced: bool = True) -> None:
        self.is_waiting = not paced
        """The client gathers the whole reply before it plays any, so it is sent at once."""
        self.is_paused = False
        self.chunks_sent = 0
        self.unsent: deque[Samples] = deque()
        self._sentences: list[tuple[str, int, int]] = []
        self._is_in_a_sentence = False
        self._length = self.samples_sent = 0
        self._played = 0.0
        self._moved_at = 0.0

    def add(self, sentence: str, samples: Samples) -> None:
        """A sentence may come in several parts."""
        start = self._sentences.pop()[1] if self._is_in_a_sentence else self._length
        self._sentences.append((sentence, start, self._length + len(samples)))
        self._is_in_a_sentence = True
        self._length += len(samples)
        starts = range(0, len(samples), CHUNK_SAMPLES)
        self.unsent += (samples[at : at + CHUNK_SAMPLES] for at in starts)

    def end_sentence(self) -> None:
        self._is_in_a_sentence = False

    def due(self, now: float) -> Iterator[Samples]:
        if not (self.is_paused or self.is_waiting):
            self._played = min(
                self.samples_sent, self._played + (now - self._moved_at) * VOICE_RATE
            )
        self._moved_at = now
        until = math.inf if self.is_waiting else self._played + LEAD_SAMPLES
        while self.unsent and not self.is_paused and self.samples_sent < until:
            self.samples_sent += len(chunk := self.unsent.popleft())
            self.chunks_sent += 1
            yield chunk

    @property
    def seconds_left(self) -> float:
        return (self._length - self._played) / VOICE_RATE

    def divided(self) -> tuple[list[str], list[str]]:
        """What has been played, to the last whole word, and the sentences not played to the end."""
        played, unplayed = [], []
        for sentence, start, end in self._sentences:
            if end <= self._played:
                played.append(sentence)
                continue
            unplayed.append(sentence)
            if start < self._played:
                characters = math.floor(len(sentence) * (self._played - start) / (end - start))
                words = sentence[:characters]
                played.append(words.rpartition(" ")[0] if " " in sentence else words)
        return list(filter(None, played)), unplayed
