"""What actions need from a language model."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, TypedDict

from executors.errors import Refused


class Message(TypedDict):
    role: Literal["user", "assistant"]
    content: str


@dataclass(frozen=True)
class Prompt:
    system: str
    messages: list[Message]
    max_tokens: int
    schema: dict[str, Any] | None = None

    @classmethod
    def single(cls, system: str, request: str, max_tokens: int) -> Prompt:
        return cls(system, [Message(role="user", content=request)], max_tokens)


Watch = Callable[[str], bool]
"""Sees the whole text so far, which starts over after a retry; True ends the writing there."""


class TextModel(Protocol):
    @property
    def context_tokens(self) -> int: ...

    @property
    def capable(self) -> bool:
        """False for small models, which plan poorly and cannot write Chinese."""

    def write(self, prompt: Prompt, watch: Watch) -> str:
        """Returns complete text, or raises `CutOff` or another `SaysoError`."""


_TOKEN = re.compile(rb" ?[A-Za-z]{1,4}| {2,8}|.", re.DOTALL)


def most_tokens(text: str) -> int:
    """A high estimate for any byte-level tokenizer: digits and non-ASCII bytes count singly."""
    return len(_TOKEN.findall(text.encode()))


def room_for_reply(model: TextModel, prompt: Prompt) -> int:
    """Tokens left in the model's window, with some kept for the chat template and a warning."""
    text = prompt.system + "".join(message["content"] for message in prompt.messages)
    return model.context_tokens - most_tokens(text) - 150


def fitted(model: TextModel, prompt: Prompt) -> Prompt:
    """The prompt, asking for no longer a reply than the model's window holds."""
    if (room := room_for_reply(model, prompt)) < min(prompt.max_tokens, 300):
        raise Refused(
            "That request is too long for the model to read. Say it in fewer words.",
            "这个要求太长，模型读不完。请说得简短一些。",
        )
    return replace(prompt, max_tokens=min(prompt.max_tokens, room))
