"""Reads a turn in the light of the last one: answers, corrections and follow-ups."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent.intent.answers import choice
from agent.intent.joining import repeated
from agent.intent.reading import Reading
from agent.intent.spoken_names import has_extension
from agent.results import TurnResult
from agent.session import Proposal, Question
from executors.actions import registry
from executors.plan import IT, THEM, Step
from executors.text_model import Message

_LEAD_IN = re.compile(
    r"^(?:(?:um|uh|just|it's|to|in|into|the)\W+|叫|就叫|是)+|[\s.。!！]+$|吧\W*$", re.IGNORECASE
)
_LONGEST_NAME_WORDS = 7
_UNHEARD = "[The user interrupted here, and did not hear the rest.]"


def certain(steps: Sequence[Step], planner: str = "direct") -> Reading:
    """A plan that is no guess."""
    return Reading("steps", planner, 1, list(steps))


def answer_to(question: Question, text: str, reading: Reading) -> Reading | None:
    """The waiting plan with the answer filled in, or None if the text is a new request."""
    step = question.steps[question.step]
    wants_name = question.parameter in registry()[step.intent].roles()
    said = reading.steps[0] if len(reading.steps) == 1 else Step(intent="")
    named = (
        said.parameters.get("destination")
        or said.parameters.get("path")
        or said.parameters.get("folder")
    )
    # A bare name can read as any intent at all.
    just_a_name = bool(named) and _LEAD_IN.sub("", text) == named
    is_command = reading.sure and reading.kind == "steps" and said.intent != "general_chat"
    if reading.kind == "nothing" and reading.sure and wants_name:
        return None
    if wants_name and (renames(reading) or just_a_name) and named:
        value = choice(named, question.options) or named
    elif (
        wants_name
        and (picked := choice(text, question.options))
        and (not is_command or _is_terse(text))
    ):
        value = picked
    elif wants_name:
        value = _LEAD_IN.sub("", text)
        if (
            is_command
            or not value
            or text.endswith(("?", "？"))
            or not (_is_terse(value) or _is_name(value))
        ):
            return None
    elif is_command and said.intent != step.intent and _stands_alone(reading):
        return None
    else:
        value = (
            said.parameters.get(question.parameter, text) if said.intent == step.intent else text
        )
    steps = list(question.steps)
    steps[question.step] = step.having(**{question.parameter: value})
    return certain(steps, reading.planner)


def renames(reading: Reading) -> bool:
    """ "Call it plan.txt" can be read as a correction or as a move."""
    shapes = [(step.intent, step.parameters.get("path")) for step in reading.steps]
    return reading.kind == "amend" or shapes == [("move_file", IT)]


def _is_terse(text: str) -> bool:
    return len(text.split()) <= 3 and len(re.findall("[一-鿿]", text)) <= 6


def _is_name(text: str) -> bool:
    return len(text.split()) <= _LONGEST_NAME_WORDS and has_extension(text)


def _stands_alone(reading: Reading) -> bool:
    """Whether it is a complete command, rather than dictation that merely sounds like one."""
    return all(
        step.intent in ("list_files", "undo") or has_extension(step.parameters.get("path", "_"))
        for step in reading.steps
    )


def amended(correction: Step, proposal: Proposal | None) -> list[Step]:
    """ "No, call it plan.txt": the pending plan with that name, or else a rename."""
    name, folder = (correction.parameters.get(key, "") for key in ("path", "folder"))
    steps = list(proposal.steps) if proposal else []
    for index in reversed(range(len(steps))):
        action = registry()[steps[index].intent]
        if action.effect != "staged" or "path" not in action.model_fields:
            continue
        assert proposal
        update = {"folder": folder} if folder and "folder" in action.model_fields else {}
        if name and "destination" in action.model_fields:
            is_source = (proposal.stage.workspace.root / proposal.stage.confine(name)).is_file()
            update["path" if is_source else "destination"] = name
        elif name:
            old = steps[index].parameters.get("path", "")
            keeps_kind = (
                steps[index].intent == "create_file" and "." in old and not has_extension(name)
            )
            update["path"] = f"{name}.{old.rpartition('.')[2]}" if keeps_kind else name
        steps[index] = steps[index].having(**update)
        return steps
    given = {"path": IT, "destination": name, "folder": folder}
    return [
        Step(intent="move_file", parameters={key: value for key, value in given.items() if value})
    ]


def repeatable(steps: list[Step]) -> Step | None:
    """The step of a short command that did one kind of thing."""
    is_short = len(str(steps[-1].parameters)) < 1000
    return steps[-1] if is_short and len({step.intent for step in steps}) == 1 else None


def once_more(reading: Reading, last_step: Step | None) -> Reading:
    """ "The same for b.txt". It is a guess at what was left unsaid, so it is always shown first."""
    paths = [step.parameters.get("path") for step in reading.steps]
    if not last_step or not all(paths) or "path" not in registry()[last_step.intent].model_fields:
        return replace(reading, kind="unclear", steps=[])
    steps = [repeated(last_step, str(path)) for path in paths]
    return replace(reading, kind="steps", steps=steps, sure=False)


def builds_on(steps: list[Step], proposal: Proposal) -> bool:
    """Whether "it" is a file that so far exists only in the pending change."""
    paths, stage = proposal.memory_after.paths, proposal.stage
    first = steps[0]
    refers = first.parameters.get("path") in (IT, THEM) or first.parameters.get("folder") == IT
    unnamed = (
        first.intent in ("append_text", "edit_file", "run_code") and "path" not in first.parameters
    )
    changes = registry()[first.intent].effect != "read"
    is_new = bool(paths) and stage.before(paths[-1]) is None and stage.exists(paths[-1])
    return (
        changes and (refers or unnamed) and is_new and bool(proposal.steps) and not proposal.paused
    )


def conversation(turns: Sequence[TurnResult]) -> list[Message]:
    """Chat turns only: reports of real changes would teach the model to invent such reports."""
    messages: list[Message] = []
    for turn in turns:
        chats = [step.intent for step in turn.steps] == ["general_chat"]
        if chats and (turn.interrupted or turn.steps[0].status == "done"):
            said = (
                f"{turn.spoken_text} {_UNHEARD}".strip() if turn.interrupted else turn.answer_text
            )
            messages.append(Message(role="user", content=turn.user_text))
            messages.append(Message(role="assistant", content=said))
    return messages
