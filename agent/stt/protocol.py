"""What the pipeline needs from a speech recogniser."""

from collections.abc import Sequence
from typing import Protocol

from agent.audio.decoding import Samples
from agent.results import Transcript


class Recogniser(Protocol):
    @property
    def max_seconds(self) -> float:
        """The longest piece of speech that one call takes."""

    def recognise(
        self, speech: Samples, languages: Sequence[str], hints: Sequence[str]
    ) -> Transcript:
        """`hints` are file names that may be spoken. The text is empty if nothing was said."""
