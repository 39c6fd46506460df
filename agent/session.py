"""What one conversation carries from turn to turn."""

import threading
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from pydantic import BaseModel, model_validator

from agent.results import TurnResult
from executors.action import Context
from executors.chain import Chain
from executors.plan import Memory, Step
from executors.stage import Stage


class Question(BaseModel):
    """A plan that waits for one parameter."""

    steps: list[Step]
    step: int
    parameter: str
    options: list[str]


class SessionState(BaseModel):
    """The part that is stored, so that "it" and an open question outlive the process."""

    memory: Memory = Memory()
    question: Question | None = None
    offer: Step | None = None
    """What Sayso has offered to do, which a "yes" runs."""
    last_step: Step | None = None
    """What "the same for b.txt" repeats."""
    language: str = "en"
    misses: int = 0
    """In support mode, the turns in a row that got no answer."""
    irritation: int = 0

    @model_validator(mode="after")
    def _with_offer_apart(self) -> Self:
        """A stored state may hold an offer as a question for no parameter."""
        if self.question and not self.question.parameter:
            self.offer, self.question = self.question.steps[0], None
        return self

    @property
    def awaits_an_answer(self) -> bool:
        return bool(self.question or self.offer)


class Paused(NamedTuple):
    chain: Chain
    context: Context


@dataclass
class Proposal:
    """Staged changes that wait for approval. They never outlive the process."""

    id: str
    result: TurnResult
    stage: Stage
    steps: list[Step]
    memory_before: Memory
    memory_after: Memory
    written: dict[str, str]
    is_latest_question: bool = True
    paused: Paused | None = None
    """The chain that goes on once the changes are committed."""


class Checkpoint(NamedTuple):
    """The session as it stood before a turn."""

    turn_id: str
    state: str
    proposal: Proposal | None
    was_latest_question: bool


@dataclass
class Session:
    id: str
    state: SessionState
    proposal: Proposal | None = None
    declined: Proposal | None = None
    """Kept for one turn: "No." may be followed by "Call it plan.txt."."""
    checkpoint: Checkpoint | None = None
    """Lets the latest turn be taken back, if its speaker was only pausing."""
    one_turn_at_a_time: threading.Lock = field(default_factory=threading.Lock)
