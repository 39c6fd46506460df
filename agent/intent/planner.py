"""Chooses who plans: the fast planner when it is sure, a language model when that is better."""

from collections.abc import Callable, Sequence

from agent.engines import Engines
from agent.intent import llm_planner
from agent.intent.clause_steps import steps_of
from agent.intent.mentions import Names
from agent.intent.reading import Reading
from agent.jobs import Job
from agent.results import TurnResult
from executors.errors import SaysoError
from executors.text_model import TextModel

SURE_FROM = 0.7
WORTH_SHOWING_FROM = 0.1


def read_request(
    text: str,
    names: Names,
    engines: Engines,
    model: TextModel,
    job: Job,
    earlier: Callable[[], Sequence[TurnResult]],
    *,
    llm_only: bool,
) -> Reading:
    if llm_only:
        return llm_planner.plan(text, model, earlier())
    clauses, confidence = engines.tagger.get(job).tag(text, names)
    kind, steps = steps_of(text, clauses)
    reading = Reading(kind, "fast", round(confidence, 3), steps, sure=confidence >= SURE_FROM)
    if reading.sure:
        return reading
    if engines.model.state == "ready" and model.capable:
        try:
            return llm_planner.plan(text, model, earlier())
        except SaysoError:  # an unreachable model leaves the guess, which is shown for approval
            job.stop_if_cancelled()
    # A small model plans worse than this guess, and takes a hundred times as long.
    if confidence >= WORTH_SHOWING_FROM or [step.intent for step in steps] == ["general_chat"]:
        return reading
    return Reading("unclear", "fast", reading.confidence)
