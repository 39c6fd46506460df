"""Whisper on Groq."""

from collections.abc import Sequence
from typing import Any

import groq

from agent.audio.decoding import Samples
from agent.backends.service import Service
from agent.jobs import Job
from agent.models.store import ModelStore
from agent.results import Transcript
from agent.settings import Settings
from agent.stt.uploads import UPLOAD_SECONDS, speech_models, upload

# Groq takes a code but answers with a name.
_CODES = {
    "arabic": "ar", "chinese": "zh", "dutch": "nl", "english": "en", "french": "fr", "german": "de",
    "hindi": "hi", "italian": "it", "japanese": "ja", "korean": "ko", "polish": "pl",
    "portuguese": "pt", "russian": "ru", "spanish": "es", "turkish": "tr", "ukrainian": "uk",
}  # fmt: skip


class GroqRecogniser:
    max_seconds = UPLOAD_SECONDS

    def __init__(self, service: Service, model: str) -> None:
        self._client = groq.Groq(**service.client_options(groq))
        self._model = model

    def recognise(
        self, speech: Samples, languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript:
        guidance: dict[str, Any] = {"prompt": ", ".join(hints)} if hints else {}
        if len(languages) == 1:
            guidance["language"] = languages[0]
        reply = self._client.audio.transcriptions.create(
            file=upload(speech), model=self._model, response_format="verbose_json", **guidance
        )
        named = str(getattr(reply, "language", "")).lower()
        language = guidance.get("language") or _CODES.get(named, named)
        # Left to choose among all its languages, Whisper often takes a short "no" for another.
        if language and language not in languages and set(languages) <= set(_CODES.values()):
            return self.recognise(speech, languages[:1], hints, job)
        return Transcript(text=reply.text.strip(), language=language)


def offered(service: Service) -> list[str]:
    with groq.Groq(**service.client_options(groq)) as client:
        return speech_models(client.models.list().data)


def build(settings: Settings, _store: ModelStore) -> GroqRecogniser:
    return GroqRecogniser(Service.named("groq", settings), settings.groq_stt_model)
