"""Tells Sayso's own voice, come back through the microphone, from someone else's.

Browsers cancel most of an echo. For what is left, the last few frames' spectra are compared with
those of all that was played lately, so the delay need not be known, nor the phase survive the room.
"""

from collections import deque

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from agent.audio.decoding import SAMPLE_RATE, Samples, to_floats
from agent.audio.vad import FRAME_SAMPLES
from agent.tts.protocol import VOICE_RATE

LONGEST_DELAY_SECONDS = 1.2
ALIKE_FROM = 0.8
SURELY_ALIKE_FROM = 0.88

_FADING_PER_FRAME = 0.95
_FRAMES_COMPARED = 4
_STEPS_PER_FRAME = 4
_PLAYED_FRAME = FRAME_SAMPLES * VOICE_RATE // SAMPLE_RATE  # gives the same frequencies
_BINS = slice(6, 128)  # 190 to 4,000 Hz, which even a small speaker passes
_KEPT_SAMPLES = int(LONGEST_DELAY_SECONDS * VOICE_RATE)


class EchoGuard:
    def __init__(self) -> None:
        self._played: Samples = np.zeros(0, np.int16)
        self._played_at = float("-inf")
        self._echo_level = 0.0
        self.has_echoed = False
        self._heard = deque(
            [np.zeros(FRAME_SAMPLES, np.int16)] * _FRAMES_COMPARED, _FRAMES_COMPARED
        )

    def played(self, samples: Samples, now: float) -> None:
        if not self.may_echo(now):
            self._played, self.has_echoed = np.zeros(_KEPT_SAMPLES, np.int16), False
        self._played = np.concatenate([self._played, samples])[-_KEPT_SAMPLES:]
        self._played_at = now

    def heard(self, frame: Samples) -> None:
        self._heard.append(frame)
        self._echo_level *= _FADING_PER_FRAME

    def is_echo(self, now: float) -> bool:
        """Of the last frame. Reverberation matches poorly, but is no louder than the echo was."""
        likeness, level = self._likeness(now), float(np.std(self._heard[-1]))
        if likeness >= SURELY_ALIKE_FROM:
            self._echo_level, self.has_echoed = max(self._echo_level, level), True
        return likeness >= ALIKE_FROM or level < 1.5 * self._echo_level

    def may_echo(self, now: float) -> bool:
        return now - self._played_at <= LONGEST_DELAY_SECONDS

    def _likeness(self, now: float) -> float:
        """From 0 to 1: how well the last frames match some moment of the reply."""
        if not self.may_echo(now):
            return 0
        heard = _spectra(np.stack(self._heard))
        played = np.pad(self._played, (0, _FRAMES_COMPARED * _PLAYED_FRAME))
        frames = sliding_window_view(played, _PLAYED_FRAME)[:: _PLAYED_FRAME // _STEPS_PER_FRAME]
        span = (_FRAMES_COMPARED - 1) * _STEPS_PER_FRAME + 1
        moments = sliding_window_view(_spectra(frames), span, axis=0)[:, :, ::_STEPS_PER_FRAME]
        return float((_unit_rows(moments) @ _unit_rows(heard.T[None])[0]).max())


def _spectra(frames: Samples) -> NDArray[np.float32]:
    """The square root keeps a few loud harmonics from deciding alone."""
    windowed = to_floats(frames) * np.hanning(frames.shape[1]).astype(np.float32)
    return np.asarray(np.sqrt(np.abs(np.fft.rfft(windowed)[:, _BINS])))


def _unit_rows(patches: NDArray[np.float32]) -> NDArray[np.float32]:
    rows = patches.reshape(len(patches), -1)
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))
