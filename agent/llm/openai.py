"""OpenAI, or with OPENAI_BASE_URL any server that speaks its chat format."""

from collections.abc import Generator

import openai

from agent.backends.service import Service
from agent.llm.chat_completions import chat_models, stream_chat
from agent.llm.requests import sounds_small, with_reasoning_room
from agent.llm.streamed import StreamedModel
from agent.models.store import ModelStore
from agent.settings import Settings
from executors.text_model import Prompt

REASONING_TOKENS = 8000


class OpenAIModel(StreamedModel):
    def __init__(self, service: Service, settings: Settings) -> None:
        super().__init__(service, settings.openai_model)
        self._client = openai.OpenAI(**service.client_options(openai))
        self._window = None if service.is_provider else settings.context_tokens
        self.context_tokens = self._window or self.context_tokens
        self.capable = not sounds_small(self.model_name)

    def stream(self, prompt: Prompt) -> Generator[str]:
        # No temperature or effort is sent: which values a model accepts differs by model.
        limit = with_reasoning_room(prompt, REASONING_TOKENS, self._window)
        return stream_chat(
            self._client, self.model_name, prompt, max_completion_tokens=limit, store=False
        )


def offered(service: Service) -> list[str]:
    with openai.OpenAI(**service.client_options(openai)) as client:
        return chat_models(client.models.list())


def build(settings: Settings, _store: ModelStore) -> OpenAIModel:
    return OpenAIModel(Service.named("openai", settings), settings)
