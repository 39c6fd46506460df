"""Chooses who plans: the fast planner when it is sure, a language model when that is better."""

import re
from collections.abc import Callable, Sequence

from agent.engines import Engines
from agent.intent import llm_planner
from agent.intent.clause_steps import steps_of
from agent.intent.mentions import Names
from agent.intent.reading import Reading
from agent.jobs import Job
from agent.results import TurnResult
from executors.actions import registry
from executors.errors import SaysoError
from executors.text_model import TextModel

SURE_FROM = 0.7
PLAIN_FROM = 0.9
WORTH_SHOWING_FROM = 0.1
# Without a word about files, a doubtful change is likelier meant for some other assistant.
WORTH_PROPOSING_FROM = 0.45

_ABOUT_FILES = re.compile(
    r"\b(?:files?|folders?|documents?|function|script|line|dot)\b|\w\.[a-z]{1,4}\b"
    r"|文件|目录|函数|点 ?[a-z]",
    re.IGNORECASE | re.ASCII,
)
_QUESTION = re.compile(
    r"[?？]\s*$|^\W*(?:\w+\W+)?(?:wh(?:at|o|om|ose|en|ere|y|ich)|how|is|are|was|were|do|does|did|"
    r"can|may|explain|describe|tell me)\b|什么|哪|吗|呢|多[少久长大]|如何|怎[么样]|谁|几|是否|介绍",
    re.IGNORECASE,
)
_LONGEST_QUESTION = 500


def fast_reading(text: str, names: Names, engines: Engines, job: Job) -> Reading:
    clauses, confidence = engines.tagger.get(job).tag(text, names)
    kind, steps = steps_of(text, clauses)
    return Reading(kind, "fast", round(confidence, 3), steps, sure=confidence >= SURE_FROM)


def read_request(
    text: str,
    names: Names,
    engines: Engines,
    model: TextModel,
    job: Job,
    earlier: Callable[[], Sequence[TurnResult]],
    *,
    llm_only: bool,
    follows_up: bool,
) -> Reading:
    if llm_only:
        return llm_planner.plan(text, model, earlier())
    reading = fast_reading(text, names, engines, job)
    if reading.kind == "complaint":  # only support mode acts on one
        reading.kind = "steps"
    if reading.sure:
        return reading
    try:
        if engines.model.is_at_hand and model.capable:
            return llm_planner.plan(text, model, earlier())
    except SaysoError:  # an unreachable model leaves the guess, which is shown for approval
        job.stop_if_cancelled()
    # A small model plans worse than this guess, and takes a hundred times as long.
    if _is_worth_showing(
        reading, is_about_files=follows_up or bool(_ABOUT_FILES.search(text[:500]))
    ):
        return reading
    return Reading("unclear", "fast", reading.confidence)


def _is_worth_showing(reading: Reading, *, is_about_files: bool) -> bool:
    intents = [step.intent for step in reading.steps] if reading.kind == "steps" else []
    changes = any(registry()[intent].effect == "staged" for intent in intents)
    if changes and "write_code" not in intents and not is_about_files:
        return reading.confidence >= WORTH_PROPOSING_FROM
    return reading.confidence >= WORTH_SHOWING_FROM or intents in (["general_chat"], ["use_tool"])


def may_be_for_documents(text: str, reading: Reading) -> bool:
    """Whether it is a question that is no sure command, and that the documents could cover."""
    intents = [step.intent for step in reading.steps]
    is_open = intents in ([], ["general_chat"], ["use_tool"]) and reading.kind != "nothing"
    only_looks = reading.kind == "steps" and all(registry()[it].effect == "read" for it in intents)
    is_command = not is_open and (reading.sure or not only_looks)
    is_command |= any(
        "path" in step.parameters for step in reading.steps if step.intent == "ask_knowledge"
    )
    return not is_command and len(text) <= _LONGEST_QUESTION and bool(_QUESTION.search(text))


def may_be_mere_talk(reading: Reading) -> bool:
    """ "Write to the landlord" can ask for a tool or for prose. Without tools, it is the prose."""
    return [step.intent for step in reading.steps] == [
        "use_tool"
    ] and reading.confidence < PLAIN_FROM
