"""What actions need from beyond the workspace. The pipeline passes in the objects that do it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import BaseModel, Field

from executors.task import Task

TicketType = Literal["human_request", "complaint", "sensitive_topic", "unanswered"]


class Source(BaseModel):
    doc_id: str
    title: str
    content: str = Field(description="The passage.")
    score: float = Field(description="From 0 to 1: how surely the passage answers the question.")
    quote: str = Field(default="", description="The words of the passage that are the answer.")


class TicketTurn(BaseModel):
    turn_id: str
    user_text: str
    answer_text: str
    status: str


class Ticket(BaseModel):
    id: int
    type: TicketType
    reason: str
    session_id: str
    created: float = Field(description="In Unix seconds, like `updated`.")
    updated: float
    last_user_text: str
    assistant_summary: str
    history: list[TicketTurn]
    sources: list[Source]
    status: Literal["open", "resolved"] = "open"
    answer: str = ""
    in_knowledge_base: bool = False
    delivery: Literal["none", "pending", "delivered", "failed"] = "none"
    delivery_error: str = ""


@dataclass(frozen=True)
class Remembered:
    """A fact that the user told, or a change that was made."""

    key: str
    created: float
    said: str
    done: str = ""
    """Sayso's report of the change; empty for a fact."""
    is_undone: bool = False


@dataclass(frozen=True)
class Tool:
    server: str
    name: str
    description: str
    schema: dict[str, Any]
    is_trusted: bool
    """The user has said that it needs no approval."""

    @property
    def full_name(self) -> str:
        return f"{self.server}.{self.name}"


class Knowledge(Protocol):
    @property
    def is_reading(self) -> bool:
        """Whether some documents are still to be indexed."""

    def sources_for(self, question: str, path: str = "") -> list[Source]:
        """Nothing unless the first one answers it. `path` keeps to one document."""


class LongMemory(Protocol):
    def remember(self, fact: str) -> None: ...

    def recall(self, question: str) -> list[Remembered]: ...

    def facts(self, about: str = "") -> list[Remembered]:
        """Those that bear on a subject, nearest first, or else all, newest first."""

    def forget(self, keys: Sequence[str]) -> None: ...


class Desk(Protocol):
    def hand_off(self, kind: TicketType, reason: str) -> Ticket: ...


class Tools(Protocol):
    def nearest(self, request: str) -> list[tuple[float, Tool]]:
        """Those that may do it, nearest first, each with its nearness."""

    def call(self, tool: Tool, arguments: dict[str, Any]) -> str: ...


class CodingAgent(Protocol):
    def agent(self) -> str:
        """Its name. Refuses if it can take no task."""

    def start(self, request: str) -> Task: ...

    def own(self) -> list[Task]:
        """This session's, newest first."""

    def cancel(self, number: int) -> None: ...


@dataclass(frozen=True)
class Reach:
    knowledge: Knowledge
    long_memory: LongMemory
    desk: Desk
    tools: Tools
    tasks: CodingAgent
