"""The user's list of speech recognisers, as the one recogniser that a turn sees."""

from collections.abc import Sequence

from agent.audio.decoding import SAMPLE_RATE, Samples
from agent.audio.vad import speech_pieces
from agent.backends.failover import Failover
from agent.jobs import Job
from agent.results import Transcript
from agent.stt.hearing import in_groups, joined, recognise_all
from agent.stt.protocol import Recogniser


class ListedRecognisers:
    def __init__(self, recognisers: Failover[Recogniser], job: Job) -> None:
        self._recognisers = recognisers
        self._job = job

    @property
    def max_seconds(self) -> float:
        return self._recognisers.leader(self._job).max_seconds

    def recognise(
        self, speech: Samples, languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript:
        return self.recognise_together([speech], languages, hints, job)

    def recognise_together(
        self, pieces: Sequence[Samples], languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript:
        def request(recogniser: Recogniser) -> Transcript:
            # The speech was cut for the first backend, and a fallback may take less at once.
            most = recogniser.max_seconds
            fitting = [
                part
                for it in pieces
                for part in ([it] if len(it) <= most * SAMPLE_RATE else speech_pieces(it, most))
            ]
            groups = in_groups(fitting, recogniser)
            return joined([recognise_all(it, recogniser, languages, hints, job) for it in groups])

        return self._recognisers.call(self._job, request)
