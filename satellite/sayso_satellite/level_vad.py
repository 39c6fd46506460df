"""Finds one utterance by its loudness. The audio is its only clock."""

import math
from array import array

from sayso_satellite.device import INPUT_RATE
from sayso_satellite.settings import Settings

_BYTES_PER_MS = 2 * INPUT_RATE // 1000
# A word's soft ending is quieter than what it takes to begin.
_GOES_ON_ABOVE = 0.6


class LevelVad:
    def __init__(self, settings: Settings) -> None:
        self.level = 0
        self.has_begun = self.is_over = False
        self._settings = settings
        self._held = b""
        self._run_ms = self._spoken_ms = 0.0

    def feed(self, pcm: bytes) -> bytes:
        """What to upload: nothing before speech begins, and then the pre-roll first."""
        settings, samples = self._settings, array("h", pcm)
        ms = len(pcm) / _BYTES_PER_MS
        self.level = round(math.hypot(*samples) / math.sqrt(len(samples)))
        if self.has_begun:
            self._run_ms = (
                0 if self.level > _GOES_ON_ABOVE * settings.speech_level else self._run_ms + ms
            )
            self._spoken_ms += ms
            self.is_over = (
                self._run_ms >= settings.silence_ms
                or self._spoken_ms >= 1000 * settings.longest_seconds
            )
            return pcm
        self._run_ms = self._run_ms + ms if self.level > settings.speech_level else 0
        kept = 2 * round((settings.pre_roll_ms + self._run_ms) * _BYTES_PER_MS / 2)
        self._held = (self._held + pcm)[-kept:] if kept else b""
        if self._run_ms < settings.start_ms:
            return b""
        self.has_begun, self._run_ms = True, 0
        return self._held
