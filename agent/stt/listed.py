"""The user's list of speech recognisers, as the one recogniser that a turn sees."""

from collections.abc import Sequence

from agent.audio.decoding import SAMPLE_RATE, Samples
from agent.audio.vad import speech_pieces
from agent.backends.failover import Failover
from agent.jobs import Job
from agent.results import Transcript
from agent.stt.hearing import joined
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
        def request(recogniser: Recogniser) -> Transcript:
            # The speech was cut for the first backend, and a fallback may take less at once.
            fits = len(speech) <= recogniser.max_seconds * SAMPLE_RATE
            parts = []
            for piece in [speech] if fits else speech_pieces(speech, recogniser.max_seconds):
                self._job.stop_if_cancelled()
                parts.append(recogniser.recognise(piece, languages, hints, job))
            return joined(parts)

        return self._recognisers.call(self._job, request)
