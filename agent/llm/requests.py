"""The parts of a request that several language model backends shape alike."""

import re
from collections.abc import Callable
from typing import Any

from executors.text_model import Prompt, most_tokens

Schema = dict[str, Any]

# Far inside every provider's window. It bounds a request's cost, and keeps the longest reply
# that Sayso asks for under their output limits.
PROVIDER_CONTEXT_TOKENS = 32_000
# "7B" models start at 6.7 billion. From there on, models plan well and write Chinese.
CAPABLE_FROM_PARAMETERS = 6.5e9

_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([mb])(?![a-z\d])", re.IGNORECASE)


def chat_messages(prompt: Prompt) -> list[Any]:
    return [{"role": "system", "content": prompt.system}, *prompt.messages]


def with_reasoning_room(prompt: Prompt, room: int, window: int | None = None) -> int:
    """Services count hidden reasoning as output. Some refuse a limit that overruns the window."""
    if window is None:
        return prompt.max_tokens + room
    used = sum(most_tokens(message["content"]) + 8 for message in chat_messages(prompt))
    # The estimate is high, so a prompt that seems to fill the window still gets a short reply.
    return min(prompt.max_tokens + room, max(window - used, min(prompt.max_tokens, 512)))


def sounds_small(name: str) -> bool:
    """Whether a size in the name, as in "SmolLM2-1.7B", is too small for a capable model."""
    sizes = [
        int(experts or 1) * float(number) * (1e9 if unit in "bB" else 1e6)
        for experts, number, unit in _SIZE.findall(re.split(r"[/\\]", name)[-1])
    ]
    return bool(sizes) and max(sizes) < CAPABLE_FROM_PARAMETERS


def all_required(schema: Schema, left_out: Callable[[Schema], Schema]) -> Schema:
    """Strict modes want every property; `left_out` gives an optional one a way to say nothing."""
    strict = dict(schema)
    if "items" in schema:
        strict["items"] = all_required(schema["items"], left_out)
    if "anyOf" in schema:
        strict["anyOf"] = [all_required(variant, left_out) for variant in schema["anyOf"]]
    if "properties" in schema:
        own = {name: all_required(part, left_out) for name, part in schema["properties"].items()}
        required = schema.get("required", [])
        strict |= {
            "properties": {
                name: it if name in required else left_out(it) for name, it in own.items()
            },
            "required": list(own),
            "additionalProperties": False,
        }
    return strict
