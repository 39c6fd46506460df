"""What the pipeline needs from a speech recogniser."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from agent.audio.decoding import Samples
from agent.jobs import Job
from agent.results import Transcript


class Recogniser(Protocol):
    @property
    def max_seconds(self) -> float:
        """The longest piece of speech that one call takes."""

    def recognise(
        self, speech: Samples, languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript:
        """`hints` are file names that may be spoken. The text is empty if nothing was said.
        One that works in stages stops between them if `job` is cancelled."""


@runtime_checkable
class TakesSeveral(Protocol):
    """For a recogniser that is quicker over several pieces at once."""

    def recognise_together(
        self, pieces: Sequence[Samples], languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript: ...
