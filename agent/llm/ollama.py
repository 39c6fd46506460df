"""A model that an Ollama server runs."""

from collections.abc import Generator
from contextlib import closing
from typing import cast

import httpx
import ollama

from agent.backends.choices import is_relayed_by_ollama
from agent.backends.faults import BackendFailed
from agent.backends.service import Service
from agent.llm.requests import (
    CAPABLE_FROM_PARAMETERS,
    chat_messages,
    sounds_small,
    with_reasoning_room,
)
from agent.llm.streamed import StreamedModel, check_ending
from agent.models.store import ModelStore
from agent.settings import Settings
from executors.text_model import Prompt

REASONING_TOKENS = 2000


class OllamaModel(StreamedModel):
    def __init__(self, service: Service, settings: Settings) -> None:
        super().__init__(service, settings.ollama_model or _newest_model(service))
        self._client = _client(service)
        shown = self._client.show(self.model_name)
        facts = shown.modelinfo or {}
        trained_for = facts.get(f"{facts.get('general.architecture')}.context_length")
        self.context_tokens = min(settings.context_tokens, trained_for or settings.context_tokens)
        count = facts.get("general.parameter_count")
        self.capable = (
            count >= CAPABLE_FROM_PARAMETERS if count else not sounds_small(self.model_name)
        )
        # Some of these think although they are told not to.
        self._reasoning_tokens = REASONING_TOKENS * ("thinking" in (shown.capabilities or []))
        if not is_relayed_by_ollama(self.model_name):  # without a prompt, this only loads it
            self._client.generate(self.model_name, options={"num_ctx": self.context_tokens})

    def stream(self, prompt: Prompt) -> Generator[str]:
        limit = with_reasoning_room(prompt, self._reasoning_tokens, self.context_tokens)
        request = {
            "model": self.model_name,
            "messages": chat_messages(prompt),
            "stream": True,
            "think": False,
            "options": {"num_ctx": self.context_tokens, "num_predict": limit, "temperature": 0},
            # Left to itself, Ollama drops text that does not fit and says nothing.
            "truncate": False,
            "shift": False,
        } | ({"format": prompt.schema} if prompt.schema else {})
        ending = None
        # `chat` has no argument for those two fields.
        parts = self._client._request(
            ollama.ChatResponse, "POST", "/api/chat", json=request, stream=True
        )
        with closing(cast(Generator[ollama.ChatResponse], parts)) as reply:
            for part in reply:
                if ending := part.done_reason:
                    check_ending(ending)
                yield part.message.content or ""
        check_ending(ending)


def _client(service: Service) -> ollama.Client:
    return ollama.Client(
        service.url,
        timeout=service.timeout(httpx),
        headers={"Authorization": f"Bearer {service.key.get_secret_value()}"}
        if service.key
        else {},
        trust_env=not service.on_this_machine,
    )


def _newest_model(service: Service) -> str:
    for name in offered(service):
        if not is_relayed_by_ollama(name):
            return name
    raise BackendFailed("Ollama has no chat model. Get one with `ollama pull NAME`.")


def offered(service: Service) -> list[str]:
    """Newest first, as Ollama lists them."""
    with _client(service) as client:
        return [
            model.model
            for model in client.list().models
            if model.model and "embed" not in model.model
            if "bert" not in ((model.details and model.details.family) or "")
        ]


def build(settings: Settings, _store: ModelStore) -> OllamaModel:
    service = Service.named("ollama", settings)
    return service.call(lambda: OllamaModel(service, settings))
