"""Cuts a stream of microphone audio into utterances. Time is an input, so no clock runs here."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agent.audio.decoding import Samples
from agent.audio.vad import FRAME_SAMPLES, FRAME_SECONDS, SPEECH_ENDS_BELOW, SPEECH_STARTS_ABOVE
from agent.live.echo import EchoGuard
from agent.turn_end.protocol import LONGEST_PAUSE_SECONDS

LONGEST_UTTERANCE_SECONDS = 60
PRE_ROLL_FRAMES = 16  # a softly begun word scores low for a while

_STARTING_FRAMES = 2
_JITTER_SECONDS = 0.3

Score = Callable[[Samples], NDArray[np.float32]]
"""Gives one stream's probability of speech, frame by frame."""


@dataclass(eq=False)
class Utterance:
    frames: list[Samples]
    began: float
    gap_seconds: float
    """Since the speech before it."""
    last_voiced: float
    may_be_echo: bool
    """It began while Sayso's own voice could still be in the room."""
    voiced_frames: int = _STARTING_FRAMES
    quiet_frames: int = 0
    is_closed: bool = False
    """Nothing more will be added, so there is no more to wait for."""
    broke_off: bool = False
    """Its audio stopped coming, so it may be only part of what was said."""


class Utterances:
    def __init__(self, score: Score, echo: EchoGuard) -> None:
        self.waiting: deque[Utterance] = deque()
        self.heard_at = float("inf")
        self._score = score
        self._echo = echo
        self._unframed = b""
        self._pre_roll: deque[Samples] = deque(maxlen=PRE_ROLL_FRAMES + _STARTING_FRAMES)
        self._run = 0
        self._frames_since_speech = 0
        self._last_voiced = float("-inf")

    @property
    def is_hearing(self) -> bool:
        return bool(self.waiting)

    def hear(self, pcm: bytes, now: float) -> Iterator[Utterance]:
        """Takes PCM16 in parts of any size, and gives each utterance as it begins."""
        self.heard_at, pcm = now, self._unframed + pcm
        whole = len(pcm) - len(pcm) % (2 * FRAME_SAMPLES)
        samples, self._unframed = np.frombuffer(pcm[:whole], "<i2"), pcm[whole:]
        frames = samples.reshape(-1, FRAME_SAMPLES)
        for frame, score in zip(frames, self._score(samples), strict=True):
            self._echo.heard(frame)
            self._frames_since_speech += 1
            if self.waiting and not self.waiting[-1].is_closed:
                self._add(self.waiting[-1], frame, score, now)
            elif begun := self._await_speech(frame, score, now):
                self.waiting.append(begun)
                yield begun

    def silence_seconds(self, utterance: Utterance, now: float) -> float:
        """A stream that has stopped counts as silent."""
        stall = now - self.heard_at - _JITTER_SECONDS
        utterance.broke_off = stall > 0 and not utterance.is_closed
        return utterance.quiet_frames * FRAME_SECONDS + max(0, stall)

    def commit(self) -> bool:
        """False if there is no speech to end."""
        for utterance in self.waiting:
            utterance.is_closed = True
        return bool(self.waiting)

    def drop_all(self) -> None:
        self.waiting.clear()
        self._pre_roll.clear()

    def _await_speech(self, frame: Samples, score: float, now: float) -> Utterance | None:
        is_echo = score > SPEECH_ENDS_BELOW and self._echo.is_echo(now)
        self._pre_roll.append(np.zeros_like(frame) if is_echo else frame)
        self._run = self._run + 1 if score > SPEECH_STARTS_ABOVE and not is_echo else 0
        if self._run < _STARTING_FRAMES:
            return None
        began = now - _STARTING_FRAMES * FRAME_SECONDS
        gap = max(
            began - self._last_voiced, (self._frames_since_speech - self._run) * FRAME_SECONDS
        )
        utterance = Utterance(list(self._pre_roll), began, gap, now, self._echo.may_echo(now))
        self._pre_roll.clear()
        self._run, self._frames_since_speech, self._last_voiced = 0, 0, now
        return utterance

    def _add(self, utterance: Utterance, frame: Samples, score: float, now: float) -> None:
        utterance.frames.append(frame)
        if score > SPEECH_ENDS_BELOW:
            utterance.voiced_frames += 1
            utterance.quiet_frames = self._frames_since_speech = 0
            utterance.last_voiced = self._last_voiced = now
            self._pre_roll.clear()
        else:
            utterance.quiet_frames += 1
            self._pre_roll.append(frame)
        quiet, length = (n * FRAME_SECONDS for n in (utterance.quiet_frames, len(utterance.frames)))
        # Nearing the limit, any gap between words will do.
        is_too_long = length > LONGEST_UTTERANCE_SECONDS - 10 * bool(quiet)
        utterance.is_closed = quiet > LONGEST_PAUSE_SECONDS or is_too_long
