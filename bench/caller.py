"""A client that talks through the conversation's socket at the pace of real speech."""

import io
import json
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np
from websockets.sync.client import connect

from agent.audio.decoding import SAMPLE_RATE, Samples, decode, resampled
from agent.audio.vad import FRAME_SAMPLES
from agent.results import TurnResult
from agent.tts.protocol import VOICE_RATE

ROOM_TONE = 15
ECHO_GAIN, ECHO_DELAY_SECONDS = 10 ** (-15 / 20), 0.12


def speech_in(recording: bytes) -> Samples:
    """Without the silence around it, so that its last sample is the end of the speech."""
    samples = decode(io.BytesIO(recording))
    loud = np.flatnonzero(np.abs(samples.astype(int)) > 0.02 * np.abs(samples.astype(int)).max())
    return samples[loud[0] : loud[-1] + 1]


class Caller:
    """Times are seconds since the call began. Audio arrives as events of the type `audio`."""

    def __init__(
        self,
        address: str,
        session_id: str = "",
        *,
        echoes: bool = False,
        longest_seconds: int = 180,
    ) -> None:
        self.session_id = session_id or uuid.uuid4().hex
        self.events: list[dict[str, Any]] = []
        self._open = ExitStack()
        self._socket = self._open.enter_context(
            connect(f"ws://{address}/api/ws/audio/{self.session_id}", proxy=None)
        )
        self._echoes = echoes
        self._room = np.random.default_rng(0).normal(0, ROOM_TONE, longest_seconds * SAMPLE_RATE)
        self._sent = self._played_until = 0
        self._began = time.perf_counter()

    def close(self) -> None:
        self._open.close()

    @property
    def now(self) -> float:
        return time.perf_counter() - self._began

    def say(self, speech: Samples) -> float:
        """Returns when it has been said, with the time of its last sample."""
        start = self._sent + FRAME_SAMPLES
        self._room[start : start + len(speech)] += speech
        ends = (start + len(speech)) / SAMPLE_RATE
        self.wait(ends - self.now)
        return ends

    def wait(self, seconds: float, until: Callable[[], object] = lambda: False) -> None:
        deadline = self.now + seconds
        while self.now < deadline and not until():
            end = self._sent + FRAME_SAMPLES
            try:
                self._note(self._socket.recv(max(0, end / SAMPLE_RATE - self.now)))
            except TimeoutError:
                self._socket.send(
                    self._room[self._sent : end].clip(-32768, 32767).astype("<i2").tobytes()
                )
                self._sent = end

    def first(self, kind: str, after: float = 0) -> float | None:
        return next(
            (it["at"] for it in self.events if it["type"] == kind and it["at"] > after), None
        )

    def await_first(self, kind: str, after: float = 0, seconds: float = 20) -> float | None:
        self.wait(seconds, lambda: self.first(kind, after))
        return self.first(kind, after)

    def results(self) -> list[TurnResult]:
        """Those of the turns that were not taken back."""
        retracted = {it["turn_id"] for it in self.events if it["type"] == "turn.retracted"}
        ended = (TurnResult(**it["result"]) for it in self.events if it["type"] == "turn.result")
        return [result for result in ended if result.turn_id not in retracted]

    def _note(self, message: str | bytes) -> None:
        event = json.loads(message) if isinstance(message, str) else {"type": "audio"}
        self.events.append(event | {"at": self.now})
        if isinstance(message, bytes) and self._echoes:
            sound = resampled(np.frombuffer(message, np.int16), VOICE_RATE, SAMPLE_RATE)
            start = max(self._played_until, int(self.now * SAMPLE_RATE))
            self._played_until = start + len(sound)
            start += int(ECHO_DELAY_SECONDS * SAMPLE_RATE)
            self._room[start : start + len(sound)] += ECHO_GAIN * sound
