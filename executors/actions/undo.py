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
        commit = self._choose(context)
        context.journal.stage_undo(commit, context.stage)
        was = commit.description
        if commit.is_undo:
            reply = Phrase(f"Redid the change that {was.en}.", f"已重做这个改动：{was.zh}。")
            asking = Phrase(f"This redoes the change that {was.en}.", f"这会重做：{was.zh}。")
        else:
            reply = Phrase(f"Undid the change that {was.en}.", f"已撤销这个改动：{was.zh}。")
            asking = Phrase(f"This undoes the change that {was.en}.", f"这会撤销：{was.zh}。")
        if caution := self._caution(context, commit):
            asking = Phrase(f"{caution.en} {asking.en}", caution.zh + asking.zh)
        restored = [entry.path for entry in commit.entries if entry.before]
        return Outcome(
            reply, paths=restored[:1], needs_approval=bool(caution), reply_if_asking=asking
        )

    def _choose(self, context: Context) -> Commit:
        journal, session = context.journal, context.session_id
        if self.commit_id:
            commit = journal.get(self.commit_id)
        else:
            commit = (
                journal.latest(session, is_undo=self.redo)
                or journal.latest(session, is_undo=True)  # only the undo itself is left to mean
                or journal.latest(None, is_undo=self.redo)
            )
        if commit:
            return commit
        if self.redo:
            raise Refused("There is nothing to redo.", "没有可以重做的改动。")
        raise Refused("There is nothing to undo.", "没有可以撤销的改动。")

    def _caution(self, context: Context, commit: Commit) -> Phrase | None:
        """Why to ask first. Only the session's own latest change goes without approval."""
        if commit.session_id != context.session_id:
            return Phrase("That was done in another session.", "那是在另一个会话里做的。")
        if commit.is_undo and not (self.redo or self.commit_id):
            return Phrase("There is nothing more to undo.", "没有更多可以撤销的改动了。")
        if commit != context.journal.latest(context.session_id, is_undo=commit.is_undo):
            return Phrase("That is not your latest change.", "那不是你最近的改动。")
        return None
