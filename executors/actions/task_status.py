from executors.action import Action, Context, Outcome
from executors.errors import Phrase


class TaskStatus(Action):
    """Say how the coding agent's task stands."""

    effect = "read"

    def run(self, context: Context) -> Outcome:
        tasks = context.reach.tasks.own()
        return Outcome(
            tasks[0].news if tasks else Phrase("This session has no task.", "这个会话没有任务。")
        )
