"""What one conversation carries from turn to turn."""

import threading
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel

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

    @property
    def is_an_offer(self) -> bool:
        """The plan is whole, and waits for a "yes"."""
        return not self.parameter


class SessionState(BaseModel):
    """The part that is stored, so that "it" and an open question outlive the process."""

    memory: Memory = Memory()
    question: Question | None = None
    last_step: Step | None = None
    """What "the same for b.txt" repeats."""
    language: str = "en"
    misses: int = 0
    """In support mode, the turns in a row that got no answer."""
    irritation: int = 0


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
