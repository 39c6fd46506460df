"""How speech sounds as it stops. An ending falls or rises and fades; a held turn stays level."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from agent.audio.decoding import SAMPLE_RATE, Samples, to_floats

FEATURES = 4
_WINDOW, _HOP = 640, 160
_LAGS = slice(SAMPLE_RATE // 400, SAMPLE_RATE // 65)
_VOICED_FROM = 0.45
_AUDIBLE_DECIBELS = 30
_TAIL_FRAMES = 15


def sound_features(speech: Samples) -> NDArray[np.float32]:
    """The last pitch's fall, rise and range, and the fading; NaN if there is too little voice."""
    audio = np.pad(to_floats(speech[-3 * SAMPLE_RATE :]), (_WINDOW, 0))
    frames = sliding_window_view(audio, _WINDOW)[::_HOP]
    power = np.abs(np.fft.rfft(frames - frames.mean(axis=1, keepdims=True), 2 * _WINDOW)) ** 2
    correlation = np.fft.irfft(power)
    energy = correlation[:, 0] + 1e-9
    decibels = 10 * np.log10(energy)
    is_periodic = correlation[:, _LAGS].max(axis=1) / energy > _VOICED_FROM
    voiced = is_periodic & (decibels > decibels.max() - _AUDIBLE_DECIBELS)
    if voiced.sum() < _TAIL_FRAMES:
        return np.full(FEATURES, np.nan, np.float32)
    semitones = -12 * np.log2(_LAGS.start + correlation[voiced, _LAGS].argmax(axis=1))
    # Folded, because a telephone line often makes the pitch read an octave off.
    tail = (semitones[-_TAIL_FRAMES:] - np.median(semitones) + 6) % 12 - 6
    last, loudness = float(np.median(tail[-5:])), decibels[voiced]
    spread = np.subtract(*np.percentile(tail, [85, 15]))
    fading = np.median(loudness) - loudness[-_TAIL_FRAMES:].mean()
    return np.array(
        [max(0, -last), max(0, last), min(spread, 6), np.clip(fading, -5, 10)], np.float32
    )
