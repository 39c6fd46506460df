"""Recovers a plan from a model's reply. It gives a whole plan or none."""

import re
from collections.abc import Iterator
from typing import Any

import json_repair
from pydantic import ValidationError

from executors.actions import registry
from executors.plan import Step

NOT_ACTIONS = ("nothing", "unsupported", "unclear")
MAX_REPLY_CHARACTERS = 100_000
MAX_NESTING = 8

_THINKING = re.compile(r"<think>.*?(?:</think>|\Z)|\A(?:(?!<think>).)*</think>", re.DOTALL)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*"?|[\[\]{}]', re.DOTALL)


def recover_steps(reply: str) -> list[Step] | None:
    if len(reply) > MAX_REPLY_CHARACTERS:
        return None
    for candidate in _closed_values(_THINKING.sub("", reply)):
        try:
            value = json_repair.loads(candidate)
        except ValueError, RecursionError:
            continue
        drafts = value.get("steps", [value]) if isinstance(value, dict) else value
        drafts = [drafts] if isinstance(drafts, dict) else drafts
        if isinstance(drafts, list) and any(isinstance(d, dict) and "intent" in d for d in drafts):
            steps = [_step(draft) for draft in drafts if draft is not None]
            return [step for step in steps if step] if all(steps) else None
    return None


def _closed_values(text: str) -> Iterator[str]:
    """Each outermost bracketed value. Repair would also close a cut-off one, hiding the loss."""
    at = 0
    while opening := re.compile(r"[\[{]").search(text, at):
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if not 0 < depth <= MAX_NESTING:
                break
        if depth:
            return
        at = token.end()
        yield text[opening.start() : at]


def _step(draft: Any) -> Step | None:
    if not isinstance(draft, dict) or not isinstance(intent := draft.get("intent"), str):
        return None
    intent = intent.strip().lower()
    if intent in NOT_ACTIONS:
        return Step(intent=intent)
    if not (action := registry().get(intent)):
        return None
    nested = draft.get("parameters")
    given = draft | nested if isinstance(nested, dict) else draft
    offered = action.model_json_schema()["properties"]
    values = {name: value for name, value in given.items() if name in offered and value is not None}
    try:
        parameters = action.model_validate(values).model_dump(exclude_defaults=True)
    except ValidationError:
        return None
    return Step(intent=intent, parameters=parameters)
