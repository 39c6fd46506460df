"""Proposing a staged change, and committing or dropping it."""

from agent.results import Pending, TurnResult
from agent.session import Proposal, Session
from executors.errors import Phrase, Refused, SaysoError
from executors.journal import Journal
from executors.preview import Change, describe

STALE = Phrase(
    "That change is no longer waiting, so nothing was done.",
    "这个改动已经不在等待确认，所以什么都没做。",
)
NOTHING_CHANGED = Phrase("Okay, nothing was changed.", "好的，没有改动任何文件。")


def asking(result: TurnResult, pending: Pending, lead: str = "") -> TurnResult:
    parts = [call.summary for call in pending.calls]
    if pending.changes:
        parts.insert(0, describe(pending.changes, done=False).spoken_in(result.language))
    what = Phrase(", then ", "，然后").spoken_in(result.language).join(parts)
    question = Phrase(f"{_capital(what)}?", f"要{what} 吗？").spoken_in(result.language)
    answer = f"{lead} {question}".strip()
    return result.model_copy(
        update={"status": "needs_confirmation", "answer_text": answer, "pending": pending}
    )


def approve(session: Session, proposal: Proposal, journal: Journal, lead: str = "") -> TurnResult:
    """The proposal's turn as it stands afterwards. Either way the proposal is used up."""
    changes = _changes(proposal)
    what = describe(changes, done=True) if changes else Phrase("approved", "确认")
    try:
        if not changes:
            proposal.stage.check_unchanged()
        commit_id = journal.commit(proposal.stage, session.id, what) if changes else None
    except SaysoError as error:
        dropped = drop(session, proposal, error.phrase)
        status = "refused" if isinstance(error, Refused) else "failed"
        return dropped.model_copy(update={"status": status, "failed_stage": "action"})
    if session.proposal is proposal:
        session.proposal = None
    answer = Phrase(f"{_capital(what.en)}.", f"已{what.zh}。").spoken_in(proposal.result.language)
    update = {
        "status": "done",
        "answer_text": lead or answer,
        "changes": changes,
        "commit_id": commit_id,
    }
    return _settled(proposal.result, "done").model_copy(update=update)


def drop(session: Session, proposal: Proposal, why: Phrase = NOTHING_CHANGED) -> TurnResult:
    if session.proposal is proposal:
        session.proposal = None
    session.declined = proposal if why is NOTHING_CHANGED else None
    memory = session.state.memory
    if memory.paths == proposal.memory_after.paths:  # "it" cannot be a file that never came to be
        memory.paths = [path for path in memory.paths if proposal.stage.before(path)]
        memory.paths = memory.paths or proposal.memory_before.paths
    update = {"status": "cancelled", "answer_text": why.spoken_in(proposal.result.language)}
    return _settled(proposal.result, "cancelled").model_copy(update=update)


def _changes(proposal: Proposal) -> list[Change]:
    return proposal.result.pending.changes if proposal.result.pending else []


def _settled(result: TurnResult, status: str) -> TurnResult:
    steps = [
        step.model_copy(update={"status": status}) if step.status == "staged" else step
        for step in result.steps
    ]
    return result.model_copy(update={"steps": steps, "pending": None})


def _capital(clause: str) -> str:
    return clause[0].upper() + clause[1:]
