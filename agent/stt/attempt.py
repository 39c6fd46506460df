"""One try at a piece of speech, and the signs that it went wrong."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from agent.intent.answers import verdict
from agent.results import Transcript

LEAST_MEAN_LOG_PROBABILITY = -0.6

_REPETITION = re.compile(r"(.{8,}?)\W*\1|(.{2,7}?)(?:\W*\2){3}")


@dataclass(frozen=True)
class Attempt:
    transcript: Transcript
    seconds: float
    mean_log_probability: float
    no_speech_probability: float
    hit_token_cap: bool
    heard_seconds: float
    """How far the transcript reaches. Only timestamps can show that it falls short."""

    @property
    def suspect(self) -> bool:
        return (
            self.hit_token_cap
            or self.mean_log_probability < LEAST_MEAN_LOG_PROBABILITY
            or bool(_REPETITION.search(self.transcript.text.casefold()))
        )

    @property
    def ran_on(self) -> bool:
        """To the token cap, or well past the end of the speech."""
        return self.hit_token_cap or self.heard_seconds > self.seconds + 4

    @property
    def sparse(self) -> bool:
        """Slow speech still fills about ten bytes a second; the first second is VAD's margins."""
        return len(self.transcript.text.encode()) < 7 * (self.seconds - 1)

    def is_led_by(self, hints: Sequence[str]) -> bool:
        """Whether it is hints and nothing more, or runs plain words into one more name."""
        text, listed = self.transcript.text.lower(), " ".join(hints).lower()
        opening = re.match(r"[\w-]+\.\w+", text, re.ASCII)
        is_only_hints = set(re.findall(r"\w+", text)) <= set(re.findall(r"\w+", listed))
        runs_on = re.search(r"\.(?:txt|md|py|csv)[a-z]{3}", text)
        return bool(is_only_hints or runs_on or (opening and opening[0] not in listed.split()))

    def is_a_noise(self, again: Attempt) -> bool:
        """Brief, unlike any word, and heard as something else the second time: a bark, a sneeze."""
        first, second = (re.findall(r"\w+", it.transcript.text.lower()) for it in (self, again))
        is_unsteady = first != second and not verdict(again.transcript.text)
        return self.seconds < 2 and self.mean_log_probability < -1 and is_unsteady

    @property
    def invented(self) -> bool:
        """Whisper's own signs that it wrote down noise: no speech likely, or an endless loop."""
        text = self.transcript.text.encode()
        looped = self.hit_token_cap and len(text) > 2.4 * len(zlib.compress(text))
        return looped or (self.no_speech_probability > 0.6 and self.mean_log_probability < -1)
