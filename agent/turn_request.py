"""What an interface asks of the pipeline."""

from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING

from agent.results import BackendUse, Word
from executors.plan import Step

if TYPE_CHECKING:
    from agent.realtime.exchange import Exchange


@dataclass(frozen=True)
class HandsFree:
    """What a hands-free conversation has done and knows before its turn starts."""

    words: list[Word] = field(default_factory=list)
    backends: list[BackendUse] = field(default_factory=list)
    latency_ms: dict[str, float] = field(default_factory=dict)
    marks_ms: dict[str, float] = field(default_factory=dict)
    may_approve: str = ""
    """The id of the pending change that a "yes" in this speech can answer."""
    extends: str = ""
    """The id of a turn that heard only the first part of this speech, and is taken back."""
    exchange: Exchange | None = None
    """The realtime service that heard it, which may answer it too. The turn closes it."""


@dataclass(frozen=True)
class TurnRequest:
    session_id: str
    text: str = ""
    audio: IO[bytes] | None = None
    turn_id: str = ""
    """Submitting the same id again returns the first job instead of running another."""
    plan_only: bool = False
    confirm: bool = True
    """False commits a plan that Sayso is sure of without asking."""
    summarize: bool = False
    """The text or recording is something to summarize, not a command."""
    steps: tuple[Step, ...] = ()
    """A ready plan, from a button; `text` then only labels the turn."""
    hands_free: HandsFree | None = None
    approves: str = ""
    """The id of a pending external step to go on with; `text` then only labels the turn."""
    documents_only: bool = False
    """The text is a question for the knowledge base, and the turn is not stored."""

    @property
    def was_spoken(self) -> bool:
        return bool(self.audio or self.hands_free)

    @classmethod
    def undoing(cls, session_id: str, *, redo: bool = False, commit_id: str = "") -> TurnRequest:
        step = Step(intent="undo", parameters={"redo": redo, "commit_id": commit_id})
        return cls(session_id, "redo" if redo else "undo", steps=(step,))
