import re

from executors.action import Action, Context, Outcome
from executors.errors import NeedsInput, Phrase, Refused


class CancelTask(Action):
    """Stop the coding agent's running task, or the one with that `number`."""

    effect = "read"
    number: str = ""

    def run(self, context: Context) -> Outcome:
        active = [str(task.id) for task in context.reach.tasks.own() if task.is_active]
        named = re.findall(r"\d+", self.number)
        if not (meant := [it for it in active if it in named or not named]):
            raise Refused(
                "This session has no such task running.", "这个会话里没有这样的任务在进行。"
            )
        if meant[1:]:
            raise NeedsInput("Which task?", "哪个任务？", "number", sorted(meant))
        context.reach.tasks.cancel(int(number := meant[0]))
        return Outcome(
            Phrase(f"I have told task {number} to stop.", f"已通知 {number} 号任务停止。")
        )
