"""Runs a plan's steps in order on one staged view."""

import posixpath
from collections.abc import Callable, Sequence
from functools import partial

from executors.action import Context, Outcome
from executors.actions import registry
from executors.errors import NeedsInput, SaysoError
from executors.plan import Memory, Step

MAX_SHOWN_CHARACTERS = 200_000


def run_steps(
    steps: Sequence[Step],
    context: Context,
    changed: Callable[[int, Step], None],
    grew: Callable[[int, str], None],
) -> list[Outcome]:
    """Stops at the first failure. `context.memory` follows along."""
    outcomes: list[Outcome] = []
    for index, step in enumerate(steps):
        action = registry()[step.intent].model_validate(step.parameters)
        changed(index, step.model_copy(update={"status": "running"}))
        context.show = partial(grew, index)
        try:
            outcome = action.run(context)
        except NeedsInput as question:
            question.step = index
            changed(index, step)
            raise
        except (SaysoError, OSError):
            changed(index, step.model_copy(update={"status": "failed"}))
            raise
        if action.effect == "read":
            outcome.needs_approval = False
            context.memory.output = ""  # "that" must not reach past a step that found nothing
        _remember(context, outcome, keep_paths=any(earlier.paths for earlier in outcomes))
        outcomes.append(outcome)
        done = Step(
            intent=step.intent,
            # Actions write back the names that they settled on.
            parameters=action.model_dump(exclude_defaults=True),
            status="staged" if action.effect == "staged" else "done",
            output=_shown(outcome.output),
            syntax=outcome.syntax,
        )
        changed(index, done)
    if any(outcome.needs_approval for outcome in outcomes):
        for outcome in outcomes:
            outcome.reply = outcome.reply_if_asking or outcome.reply
    return outcomes


def _remember(context: Context, outcome: Outcome, *, keep_paths: bool) -> None:
    memory = context.memory
    if outcome.paths:
        again = set(outcome.paths)
        earlier = [path for path in memory.paths if keep_paths and path not in again]
        memory.paths = [path for path in earlier if context.stage.exists(path)] + outcome.paths
        last = outcome.paths[-1]
        folder = last if context.stage.is_folder(last) else posixpath.dirname(last)
        memory.folder = folder or memory.folder
    if outcome.output:
        memory.output, memory.output_name = outcome.output, outcome.output_name


def lasting_memory(context: Context) -> Memory:
    """What later turns may refer to. Private files reach a model only in the turn naming them."""
    memory = context.memory
    if any(map(context.stage.is_private, memory.paths)):
        return Memory(folder=memory.folder)
    if context.read_private or len(memory.output) > MAX_SHOWN_CHARACTERS:
        return Memory(paths=memory.paths, folder=memory.folder)
    return memory


def _shown(output: str) -> str:
    if (more := len(output) - MAX_SHOWN_CHARACTERS) > 0:
        return f"{output[:MAX_SHOWN_CHARACTERS]}\n… {more:,} more characters"
    return output
