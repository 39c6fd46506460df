"""The second half of a turn: runs a settled plan, and proposes or commits what it stages."""

import uuid
from dataclasses import dataclass, replace

from agent import approval, dialogue
from agent.jobs import Job
from agent.results import OutputGrew, Pending, Planned, StepChanged, TurnResult
from agent.services import Services
from agent.session import Paused, Proposal, Session
from agent.turn_model import TurnModel
from agent.turn_reach import TurnKnowledge, reach_of
from agent.turn_request import TurnRequest
from executors.action import Context, Outcome
from executors.actions import registry
from executors.chain import Chain, Watcher, lasting_memory
from executors.errors import Cancelled, NeedsInput, Phrase, StepFailed
from executors.journal import check_undoable
from executors.plan import Memory, Step
from executors.preview import preview
from executors.stage import Stage

REPLACED = Phrase("A newer request replaced this one.", "已被新的请求取代。")
STOPPED = Phrase("Stopped the rest.", "其余的已停止。")


@dataclass(eq=False)
class TurnHalf:
    """What both halves of a turn work with."""

    _services: Services
    _session: Session
    _request: TurnRequest
    _job: Job


@dataclass(eq=False)
class Execution(TurnHalf):
    def __post_init__(self) -> None:
        self._committed = ""
        self._chain: Chain | None = None
        self.steps: list[Step] = []
        """Those that can be run again once a question about them is answered."""
        self.written: dict[str, str] = {}
        self.model = TurnModel(self._services.engines.model.get, self._job, self.written)
        self.knowledge = TurnKnowledge(self._services, self._job)

    def run(self, memory: Memory, *, sure: bool) -> TurnResult:
        services, session, job = self._services, self._session, self._job
        chats = any(step.intent == "general_chat" for step in self.steps)
        exchange = self._request.hands_free and self._request.hands_free.exchange
        if exchange and chats and len(self.steps) == 1:
            job.backends.append(exchange.use("llm"))
            self.model = TurnModel(lambda _: exchange, job, {})
        context = Context(
            Stage(services.workspace),
            services.journal,
            self.model,
            session.id,
            job.result.language,
            memory.model_copy(deep=True),
            dialogue.conversation(services.earlier_turns(session.id)) if chats else [],
            reach_of(services, self.knowledge, job),
        )
        return self._advance(Chain(self.steps, memory, sure=sure), context, sure=sure)

    def answer(self, proposal: Proposal, *, approved: bool) -> TurnResult:
        session, job, hands_free = self._session, self._job, self._request.hands_free
        is_in_time = not hands_free or hands_free.may_approve == proposal.id
        is_meant = self._request.approves or (proposal.is_latest_question and is_in_time)
        if approved and not is_meant and proposal.result.pending:
            # Other talk or much time came between, so this "yes" may have meant something else.
            proposal.is_latest_question = True
            return approval.asking(job.result, proposal.result.pending)
        with job.timing("execute_ms"):
            if approved:
                settled = approval.approve(session, proposal, self._services.journal)
            else:
                settled = approval.drop(session, proposal)
            self._services.keep(settled)
            own = {name: getattr(job.result, name) for name in ("turn_id", "user_text", "words")}
            if proposal.paused and settled.status == "done":
                self._committed = settled.answer_text if settled.commit_id else ""
                job.result = settled.model_copy(
                    update=own | {"state": "THINKING", "answer_text": ""}
                )
                return self._resume(proposal.paused)
        return settled.model_copy(update=own)

    def after_what_stands(self, trouble: Phrase) -> Phrase:
        """A stop or a failure undoes neither an earlier commit nor an external step."""
        chain = self._chain
        done = zip(chain.steps, chain.outcomes, strict=False) if chain else ()
        stands = self._said(
            [it for step, it in done if registry()[step.intent].effect == "external"], " "
        )
        if not stands:
            return trouble
        trouble = STOPPED if trouble == Cancelled().phrase else trouble
        return Phrase(f"{stands} {trouble.en}", f"{stands}{trouble.zh}")

    def _resume(self, paused: Paused) -> TurnResult:
        """What was staged is committed now, so the rest begins on a fresh stage."""
        result = self._job.result
        self._job.emit(
            Planned(steps=result.steps, confidence=result.confidence, planner=result.planner)
        )
        reach = reach_of(self._services, self.knowledge, self._job)
        context = replace(
            paused.context, stage=Stage(self._services.workspace), model=self.model, reach=reach
        )
        return self._advance(paused.chain, context, sure=False)

    def _advance(self, chain: Chain, context: Context, *, sure: bool) -> TurnResult:
        session, job, self._chain = self._session, self._job, chain
        watcher = Watcher(
            lambda index, step: job.emit(StepChanged(index=index, step=step)),
            self._grew,
            self._reaches_out,
        )
        try:
            outcomes = chain.run(context, watcher)
        except StepFailed:
            session.state.memory = lasting_memory(context)
            raise
        except NeedsInput:
            if chain.replay_from:
                self.steps = chain.steps[chain.replay_from :]
                session.state.memory = lasting_memory(replace(context, memory=chain.replay_memory))
            raise
        findings = {
            "sources": [source for outcome in chain.outcomes for source in outcome.sources],
            "handoff_ticket": next((it.ticket for it in outcomes if it.ticket), None),
        }
        job.result = job.result.model_copy(update=findings)
        session.state.memory = lasting_memory(context)
        session.state.last_step = dialogue.repeatable(chain.steps)
        if not (context.stage.nodes or chain.call):
            done = [step.model_copy(update={"status": "done"}) for step in job.result.steps]
            said = self._said(outcomes, "\n") or approval.NOTHING_CHANGED.spoken_in(
                context.language
            )
            return job.result.ended("done", Phrase(said, said), steps=done)
        job.stop_if_cancelled()
        return self._propose(chain, context, outcomes, sure=sure)

    def _propose(
        self, chain: Chain, context: Context, outcomes: list[Outcome], *, sure: bool
    ) -> TurnResult:
        services, session, stage = self._services, self._session, context.stage
        check_undoable(stage)
        pending = Pending(
            id=uuid.uuid4().hex, changes=preview(stage), calls=[chain.call] if chain.call else []
        )
        has_run = any(step.intent == "run_code" for step in chain.steps[: chain.replay_from])
        lead = self._said(outcomes, " ") if stage.undoes or has_run else self._committed
        is_exempt = not chain.call and not any(outcome.needs_approval for outcome in outcomes)
        # Turning confirmation off covers one's own requests, not undoing another session's work.
        is_unasked = not (self._request.confirm or stage.undoes or chain.call)
        # A television can say "undo" too.
        commits = sure and (is_unasked or (is_exempt and not self._request.hands_free))
        result = approval.asking(self._job.result, pending, "" if is_exempt else lead)
        after = session.state.memory.model_copy(deep=True)
        # What a program changed cannot be staged again from the plan.
        steps = [] if has_run else chain.steps[chain.replay_from :]
        proposal = Proposal(
            pending.id, result, stage, steps, chain.replay_memory, after, self.written
        )
        proposal.paused = Paused(chain, context) if chain.is_paused else None
        if session.proposal:
            services.history.save(approval.drop(session, session.proposal, REPLACED))
            session.state.memory = after.model_copy(deep=True)
        if commits:
            return approval.approve(session, proposal, services.journal, lead)
        session.proposal = proposal
        return result

    def _reaches_out(self) -> None:
        self._session.checkpoint, self._job.has_reached_out = None, True
        self._job.stop_if_cancelled()

    def _grew(self, index: int, text: str) -> None:
        self._job.stop_if_cancelled()
        if text != (shown := self._job.result.steps[index].output):
            kept = len(shown) if text.startswith(shown) else 0
            self._job.emit(OutputGrew(index=index, kept=kept, text=text[kept:]))

    def _said(self, outcomes: list[Outcome], gap: str) -> str:
        replies = (it.reply.spoken_in(self._job.result.language) for it in outcomes if it.reply)
        return gap.join(filter(None, [self._committed, *replies]))
