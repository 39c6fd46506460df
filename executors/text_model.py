"""What actions need from a language model."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypedDict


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
    def single(cls, system: str, request: str, max_tokens: int) -> "Prompt":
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
