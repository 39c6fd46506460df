from executors.action import Call, Context, ExternalAction, Outcome
from executors.errors import NeedsInput, Phrase

_RIGHTS = Phrase(
    "The agent works on a copy of the workspace, but it runs with your rights, "
    "outside any sandbox, and may use the network. Its changes to the copy come back for approval.",
    "编程代理在工作区的副本里工作，但它以你的权限运行，不在沙箱里，也可以联网。它对副本的改动会交给你确认。",
)


class DelegateTask(ExternalAction):
    """Hand a `task` to the coding agent, which works in the background."""

    task: str = ""

    def prepare(self, context: Context) -> Call:
        agent = context.reach.tasks.agent()
        if not self.task:
            raise NeedsInput("What should the agent do?", "要让编程代理做什么？", "task")
        if context.memory.paths and _refers_back(self.task):
            self.task += f" (in {', '.join(context.memory.paths[-5:])})"
        summary = Phrase(
            f"have the coding agent, which runs with your rights, do “{self.task[:200]}”",
            f"让编程代理以你的权限去做“{self.task[:200]}”",
        )
        return Call(
            intent="delegate_task",
            summary=summary.spoken_in(context.language),
            arguments={"agent": agent, "task": self.task},
            note=_RIGHTS.spoken_in(context.language),
        )

    def run(self, context: Context) -> Outcome:
        number = context.reach.tasks.start(self.task).id
        return Outcome(Phrase(f"Task {number} has started.", f"{number} 号任务已开始。"))


def _refers_back(task: str) -> bool:
    return "它" in task or task.lower().rstrip(" .").endswith((" it", " them", " that file"))
