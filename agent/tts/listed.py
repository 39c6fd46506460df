"""The user's list of voices, as the one voice that a reply sees."""

from agent.audio.decoding import Samples
from agent.backends.failover import Failover
from agent.jobs import Job
from agent.tts.protocol import Voice


class ListedVoices:
    def __init__(self, voices: Failover[Voice], job: Job) -> None:
        self._voices = voices
        self._job = job

    def speak(self, sentence: str, language: str) -> Samples:
        return self._voices.call(self._job, lambda voice: voice.speak(sentence, language))
