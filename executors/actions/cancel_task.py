from executors.action import Action, Context, Outcome
from executors.errors import Phrase, Refused


class CancelTask(Action):
    """Stop the coding agent's running task."""

    effect = "read"

    def run(self, context: Context) -> Outcome:
        if not (active := [task for task in context.reach.tasks.own() if task.is_active]):
            raise Refused("This session has no task running.", "这个会话没有正在进行的任务。")
        context.reach.tasks.cancel(number := active[0].id)
        return Outcome(
            Phrase(f"I have told task {number} to stop.", f"已通知 {number} 号任务停止。")
        )
