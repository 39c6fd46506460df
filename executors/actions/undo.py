from pydantic.json_schema import SkipJsonSchema

from executors.action import Action, Context, Outcome
from executors.errors import Phrase, Refused
from executors.journal import Commit


class Undo(Action):
    """Take back the last change, or with `redo` the last undo."""

    effect = "staged"
    redo: bool = False
    commit_id: SkipJsonSchema[str] = ""
    """Set by an Undo button, never by a planner."""

    def run(self, context: Context) -> Outcome:
        commit, needs_approval = self._choose(context)
        context.journal.stage_undo(commit, context.stage)
        was = commit.description
        reply = Phrase(f"The change to take back: {was.en}.", f"要撤销的改动：{was.zh}。")
        if not needs_approval:
            reply = Phrase(f"Took back the change that {was.en}.", f"撤销了这个改动：{was.zh}。")
        restored = [entry.path for entry in commit.entries if entry.before]
        return Outcome(reply, paths=restored[:1], needs_approval=needs_approval)

    def _choose(self, context: Context) -> tuple[Commit, bool]:
        """Only the session's own latest change goes without approval."""
        journal, session = context.journal, context.session_id
        if self.commit_id:
            commit = journal.get(self.commit_id)
        else:
            commit = journal.latest(session, is_undo=self.redo)
            if not commit and (undo := journal.latest(session, is_undo=True)):
                return undo, True  # nothing else is left, so the undo itself may be meant
            commit = commit or journal.latest(None, is_undo=self.redo)
        if not commit:
            raise Refused("There is nothing to undo.", "没有可以撤销的改动。")
        return commit, commit.session_id != session
