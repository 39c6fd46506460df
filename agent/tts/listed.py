"""The user's list of voices, as the one voice that a reply sees."""

from functools import partial

from agent.audio.decoding import Samples
from agent.backends.choices import Choice
from agent.backends.failover import Failover
from agent.jobs import Job
from agent.tts.protocol import Voice


class ListedVoices:
    def __init__(self, voices: Failover[Voice], job: Job) -> None:
        self._voices = voices
        self._job = job

    def speak(self, sentence: str, language: str) -> Samples:
        def request(voice: Voice, choice: Choice) -> Samples:
            return choice.call(partial(voice.speak, sentence, language), self._job)

        return self._voices.ask(self._job, request)
