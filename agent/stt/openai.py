"""OpenAI's transcription, or with OPENAI_BASE_URL any server that speaks its format."""

from collections.abc import Sequence
from typing import Any

import openai

from agent.audio.decoding import Samples
from agent.backends.service import Service
from agent.intent.script import language_of
from agent.jobs import Job
from agent.models.store import ModelStore
from agent.results import Transcript
from agent.settings import Settings
from agent.stt.uploads import UPLOAD_SECONDS, speech_models, upload


class OpenAIRecogniser:
    max_seconds = UPLOAD_SECONDS

    def __init__(self, service: Service, model: str) -> None:
        self._client = openai.OpenAI(**service.client_options(openai))
        self._model = model

    def recognise(
        self, speech: Samples, languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript:
        guidance: dict[str, Any]
        if self._model.startswith("gpt-transcribe"):
            guidance = {"languages": list(languages), "keywords": list(hints)}
        else:
            guidance = {
                "language": languages[0] * (len(languages) == 1),
                "prompt": ", ".join(hints),
            }
        reply = self._client.audio.transcriptions.create(
            file=upload(speech),
            model=self._model,
            response_format="json",
            **{name: value for name, value in guidance.items() if value},
        )
        detected = reply.languages[0].code if reply.languages else ""
        language = detected or (
            languages[0] if len(languages) == 1 else language_of(reply.text, "")
        )
        return Transcript(text=reply.text.strip(), language=language)


def offered(service: Service) -> list[str]:
    with openai.OpenAI(**service.client_options(openai)) as client:
        return speech_models(client.models.list())


def build(settings: Settings, _store: ModelStore) -> OpenAIRecogniser:
    return OpenAIRecogniser(Service.named("openai", settings), settings.openai_stt_model)
