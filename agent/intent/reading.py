"""What a planner makes of a request."""

from dataclasses import dataclass, field
from typing import Literal

from executors.plan import Step

UNSAID = "$unsaid"
"""A replacement that was called for but not given. Left empty, it would mean a removal."""

Kind = Literal["steps", "amend", "again", "nothing", "unsupported", "unclear", "complaint"]


@dataclass
class Reading:
    kind: Kind
    planner: str
    confidence: float
    steps: list[Step] = field(default_factory=list)
    """For `amend`, one step whose `path` or `folder` corrects the pending change.
    For `again`, a step with a `path` for each file that the last command is to be repeated on."""
    sure: bool = True
    """An unsure plan is shown for approval even with confirmation off."""


def chat(text: str) -> Step:
    return Step(intent="general_chat", parameters={"message": text})
