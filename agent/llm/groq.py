"""Groq's chat models."""

from collections.abc import Generator
from typing import Any

import groq

from agent.backends.service import Service
from agent.llm.chat_completions import chat_models, stream_chat
from agent.llm.requests import with_reasoning_room
from agent.llm.streamed import StreamedModel
from agent.models.store import ModelStore
from agent.settings import Settings
from executors.text_model import Prompt

# Modest, since the limit that a request names counts against the account's tokens per minute.
REASONING_TOKENS = 2000


class GroqModel(StreamedModel):
    def __init__(self, service: Service, model_name: str) -> None:
        super().__init__(service, model_name)
        self._client = groq.Groq(**service.client_options(groq))

    def stream(self, prompt: Prompt) -> Generator[str]:
        options: dict[str, Any] = {
            "max_completion_tokens": with_reasoning_room(prompt, REASONING_TOKENS),
            # Nobody watches a plan grow, so it need not rely on streamed structured output.
            "stream": not prompt.schema,
        }
        if "gpt-oss" in self.model_name:
            options["reasoning_effort"] = "low"
        elif prompt.schema:  # only that family is documented to take a strict schema
            options["response_format"] = {"type": "json_object"}
        return stream_chat(self._client, self.model_name, prompt, **options)


def offered(service: Service) -> list[str]:
    with groq.Groq(**service.client_options(groq)) as client:
        return chat_models(client.models.list().data)


def build(settings: Settings, _store: ModelStore) -> GroqModel:
    return GroqModel(Service.named("groq", settings), settings.groq_model)
