"""Runs a plan's steps in order on one staged view, and pauses before an external one."""

import posixpath
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from executors.action import Action, Call, Context, ExternalAction, Outcome
from executors.actions import registry
from executors.errors import NeedsInput, SaysoError
from executors.plan import Memory, Step

MAX_SHOWN_CHARACTERS = 200_000


class Watcher(NamedTuple):
    changed: Callable[[int, Step], None]
    grew: Callable[[int, str], None]
    reaches_out: Callable[[], None] = lambda: None
    """Is told just before something happens that cannot be taken back."""


class Chain:
    def __init__(self, steps: Sequence[Step], memory: Memory, *, sure: bool = True) -> None:
        self.steps = list(steps)
        self.outcomes: list[Outcome] = []
        self.call: Call | None = None
        """The external step that waits for approval. The next `run` begins with it."""
        self.replay_from, self.replay_memory = 0, memory
        """From where the plan can be run again without repeating an external step."""
        self._sure = sure
        self._prepared: Action | None = None

    @property
    def is_paused(self) -> bool:
        return len(self.outcomes) < len(self.steps)

    def run(self, context: Context, watcher: Watcher) -> list[Outcome]:
        """Gives the new outcomes, and stops at a failure. `context.memory` follows along."""
        start = len(self.outcomes)
        for index in range(start, len(self.steps)):
            if not self._run_step(index, context, watcher):
                break
        if self.call or any(outcome.needs_approval for outcome in self.outcomes[start:]):
            for outcome in self.outcomes[start:]:
                outcome.reply = outcome.reply_if_asking or outcome.reply
        return self.outcomes[start:]

    def _run_step(self, index: int, context: Context, watcher: Watcher) -> bool:
        """False where the chain must wait for the user."""
        step, is_approved, staged = self.steps[index], bool(self.call), len(context.stage.nodes)
        action = self._prepared or registry()[step.intent].model_validate(step.parameters)
        self.call = self._prepared = None

        def tell(status: str, output: str = "", syntax: str = "text") -> None:
            # Actions write back the names that they settled on.
            given = action.model_dump(exclude_defaults=True)
            update = {
                "parameters": given,
                "status": status,
                "output": _shown(output),
                "syntax": syntax,
            }
            watcher.changed(index, step.model_copy(update=update))

        tell("running")
        context.show = partial(watcher.grew, index)
        try:
            if isinstance(action, ExternalAction):
                call = None if is_approved else action.prepare(context)
                if call and not (call.is_trusted and self._sure):
                    self.call, self._prepared = call, action
                    tell("planned")
                    return False
                watcher.reaches_out()
            outcome = action.run(context)
        except NeedsInput as question:
            question.step = index - self.replay_from
            tell("planned")
            raise
        except (SaysoError, OSError) as error:
            tell("failed", getattr(error, "output", ""))
            raise
        if action.effect == "read":
            outcome.needs_approval = False
        if action.effect != "staged":
            context.memory.output = ""  # "that" must not reach past a step that found nothing
        _remember(context, outcome, keep_paths=any(earlier.paths for earlier in self.outcomes))
        self.outcomes.append(outcome)
        if action.effect == "external":
            self.replay_from, self.replay_memory = index + 1, context.memory.model_copy(deep=True)
        tell("staged" if action.effect == "staged" else "done", outcome.output, outcome.syntax)
        # A program's files cannot be staged again, so no later question or failure may drop them.
        return action.effect != "external" or len(context.stage.nodes) == staged


def _remember(context: Context, outcome: Outcome, *, keep_paths: bool) -> None:
    memory = context.memory
    if outcome.paths:
        again = set(outcome.paths)
        earlier = [path for path in memory.paths if keep_paths and path not in again]
        memory.paths = [path for path in earlier if context.stage.exists(path)] + outcome.paths
        last = outcome.paths[-1]
        folder = last if context.stage.is_folder(last) else posixpath.dirname(last)
        memory.folder = folder or memory.folder
    memory.output_is_latest = bool(outcome.output)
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
