"""The chat completions format, which OpenAI, Groq and most model servers speak."""

import re
from collections.abc import Generator, Iterable
from typing import Any

from agent.backends.faults import Declined
from agent.llm.requests import Schema, all_required, chat_messages
from agent.llm.streamed import check_ending
from executors.text_model import Prompt

_NOT_FOR_CHAT = re.compile(
    "whisper|transcribe|tts|audio|realtime|orpheus|embed|moderation|guard|image|dall-e|sora"
)


def stream_chat(client: Any, model: str, prompt: Prompt, **options: Any) -> Generator[str]:
    if prompt.schema:
        shape = {"name": "reply", "strict": True, "schema": all_required(prompt.schema, _or_null)}
        options.setdefault("response_format", {"type": "json_schema", "json_schema": shape})
    request = {"model": model, "messages": chat_messages(prompt), "stream": True} | options
    if not request["stream"]:
        (choice,) = client.chat.completions.create(**request).choices
        check_ending(choice.finish_reason)
        yield choice.message.content or ""
        return
    ending = None
    with client.chat.completions.create(**request) as chunks:
        for chunk in chunks:
            for choice in chunk.choices or []:
                if getattr(choice.delta, "refusal", None):
                    raise Declined
                # A bad ending goes first: the text that comes with it could look complete.
                if ending := choice.finish_reason or ending:
                    check_ending(ending)
                yield getattr(choice.delta, "content", None) or ""
    check_ending(ending)


def chat_models(listed: Iterable[Any]) -> list[str]:
    return sorted(model.id for model in listed if not _NOT_FOR_CHAT.search(model.id.lower()))


def _or_null(schema: Schema) -> Schema:
    nullable = schema | {"type": [schema["type"], "null"]}
    return nullable | {"enum": [*schema["enum"], None]} if "enum" in schema else nullable
