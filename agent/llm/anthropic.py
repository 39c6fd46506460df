"""Anthropic's Claude models."""

from collections.abc import Generator
from typing import Any

import anthropic

from agent.backends.service import Service
from agent.llm.requests import Schema, all_required, with_reasoning_room
from agent.llm.streamed import StreamedModel, check_ending
from agent.models.store import ModelStore
from agent.settings import Settings
from executors.text_model import Prompt

REASONING_TOKENS = 8000
_EMPTY = {"string": '""', "integer": "0", "boolean": "false"}


class ClaudeModel(StreamedModel):
    def __init__(self, service: Service, model_name: str) -> None:
        super().__init__(service, model_name)
        self._client = _client(service)

    def stream(self, prompt: Prompt) -> Generator[str]:
        request: dict[str, Any] = {"system": prompt.system, "messages": prompt.messages}
        if prompt.schema:
            schema = anthropic.transform_schema(all_required(prompt.schema, _or_empty))
            request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        limit, ending = with_reasoning_room(prompt, REASONING_TOKENS), None
        with self._client.messages.create(
            model=self.model_name, max_tokens=limit, stream=True, **request
        ) as events:
            for event in events:
                if event.type == "message_delta":
                    ending = event.delta.stop_reason or ending
                elif event.type == "content_block_delta":
                    yield event.delta.text if event.delta.type == "text_delta" else ""
        check_ending(ending)


def _or_empty(schema: Schema) -> Schema:
    """A schema may have 24 optional and 16 nullable properties, and a plan has more."""
    empty = schema["enum"][0] if "enum" in schema else _EMPTY.get(schema["type"], "empty")
    return schema | {"description": f"{empty} unless the request gives it"}


def _client(service: Service) -> anthropic.Anthropic:
    return anthropic.Anthropic(**service.client_options(anthropic), open_telemetry=False)


def offered(service: Service) -> list[str]:
    with _client(service) as client:
        return [model.id for model in client.models.list() if model.lifecycle != "retired"]


def build(settings: Settings, _store: ModelStore) -> ClaudeModel:
    return ClaudeModel(Service.named("anthropic", settings), settings.anthropic_model)
