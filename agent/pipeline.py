"""One turn: audio or text in, typed events out."""

import logging
import os
import uuid
from dataclasses import dataclass
from typing import Any

from agent import approval, dialogue
from agent.engines import Engines
from agent.intent.answers import verdict
from agent.intent.grounding import Grounding
from agent.intent.hints import hints_for
from agent.intent.mentions import names_in
from agent.intent.planner import read_request
from agent.intent.reading import Reading
from agent.intent.script import language_of
from agent.jobs import Job
from agent.results import (
    Heard,
    OutputGrew,
    Pending,
    Planned,
    Stage,
    Status,
    StepChanged,
    TurnResult,
)
from agent.session import Proposal, Question, Session
from agent.settings import Settings
from agent.store.history import History
from agent.stt.hearing import hear
from agent.turn_model import TurnModel
from agent.turn_request import TurnRequest
from executors import stage as staging
from executors.action import Context, Outcome
from executors.chain import lasting_memory, run_steps
from executors.errors import Cancelled, NeedsInput, Phrase, Refused, SaysoError
from executors.journal import Journal, check_undoable
from executors.plan import Memory, Step
from executors.preview import preview
from executors.workspace import Workspace

logger = logging.getLogger(__name__)

MAX_TEXT_CHARACTERS = 2_000_000
CONTEXT_TURNS = 10

NO_SPEECH = Phrase(
    "I didn't hear any speech. Check the microphone and try again.",
    "没有听到说话，请检查麦克风后再试一次。",
)
REPLACED = Phrase("A newer request replaced this one.", "已被新的请求取代。")
NOT_A_PLAN: dict[str, tuple[Status, Phrase]] = {
    "nothing": ("done", approval.NOTHING_CHANGED),
    "unsupported": ("refused", Phrase(
        "I can't do exactly that. I create, edit, move, copy, delete, find and summarize files.",
        "这个我做不到。我可以创建、修改、移动、复制、删除、查找和总结文件。",
    )),
    "unclear": ("needs_input", Phrase(
        "I'm not sure what you mean. Could you say it another way?", "我没太明白，能换个说法吗？"
    )),
}  # fmt: skip


@dataclass
class Services:
    settings: Settings
    workspace: Workspace
    journal: Journal
    history: History
    engines: Engines


class Turn:
    def __init__(
        self, services: Services, session: Session, request: TurnRequest, job: Job
    ) -> None:
        self._services = services
        self._session = session
        self._request = request
        self._job = job
        self._stage: Stage = "transcript"
        self._steps: list[Step] = []
        self._written: dict[str, str] = {}
        self._model = TurnModel(services.engines.model, job, self._written)

    def run(self) -> TurnResult:
        """Never raises: a failure is a result that says what happened."""
        try:
            return self._respond()
        except NeedsInput as asked:
            self._session.state.question = Question(
                steps=self._steps, step=asked.step, parameter=asked.parameter, options=asked.options
            )
            return self._reply("needs_input", asked.phrase, options=asked.options)
        except Cancelled as stop:
            return self._reply("cancelled", stop.phrase)
        except SaysoError as error:
            status: Status = "refused" if isinstance(error, Refused) else "failed"
            return self._reply(status, error.phrase, failed_stage=self._stage)
        except OSError as error:
            cause = f"{os.path.basename(error.filename or '')}: {error.strerror}.".lstrip(": ")
            return self._reply("failed", Phrase(cause, cause), failed_stage=self._stage)
        except Exception:
            logger.exception("A turn failed")
            fault = Phrase(
                "Sayso hit a bug; its terminal has the details.", "Sayso 出错了，详情见终端。"
            )
            return self._reply("failed", fault, failed_stage=self._stage)

    def _respond(self) -> TurnResult:
        if not (text := self._listen()):
            return self._reply("no_speech", NO_SPEECH)
        self._stage = "intent"
        session, request = self._session, self._request
        question, session.state.question = session.state.question, None
        declined, session.declined = session.declined, None
        is_command = not (request.steps or request.summarize)
        answer = verdict(text) if is_command else None
        if answer and session.proposal and not question and not request.plan_only:
            return self._answer_proposal(session.proposal, approved=answer == "yes")
        if answer == "no" and question:
            return self._reply("cancelled", approval.NOTHING_CHANGED)
        proposal = (
            session.proposal if session.proposal and session.proposal.is_latest_question else None
        )
        with self._job.timing("intent_ms"):
            reading = self._read(text, question)
            self._job.emit(
                Planned(steps=[], confidence=reading.confidence, planner=reading.planner)
            )
            takes_back = reading.kind == "nothing" or reading.steps == [Step(intent="undo")]
            if proposal and takes_back and not request.plan_only:
                return self._answer_proposal(proposal, approved=False)
            if proposal and not request.plan_only:
                proposal.is_latest_question = False
            if reading.kind in NOT_A_PLAN:
                return self._reply(*NOT_A_PLAN[reading.kind])
            revised = proposal or (declined if dialogue.renames(reading) else None)
            memory = self._settle_steps(reading, revised)
        self._job.mark("plan")
        if request.plan_only:
            return self._reply("done", Phrase("", ""))
        self._stage = "action"
        with self._job.timing("execute_ms"):
            return self._execute(memory, sure=reading.sure)

    def _listen(self) -> str:
        services, request, state = self._services, self._request, self._session.state
        heard = Heard(text=request.text.strip(), language=state.language)
        if request.audio:
            recogniser = services.engines.recogniser.get(self._job)
            hints = [] if request.summarize else hints_for(state, services.workspace)
            languages = services.settings.languages
            transcript = hear(request.audio, recogniser, languages, hints, self._job)
            heard.text, heard.words = transcript.text, transcript.words
        elif request.hands_free:
            heard.words = request.hands_free.words
        if len(heard.text) > MAX_TEXT_CHARACTERS:
            raise Refused(f"That is more than the {MAX_TEXT_CHARACTERS:,} characters a turn takes.")
        heard.text = heard.text.encode(errors="replace").decode()
        if not request.steps:
            heard.language = state.language = language_of(heard.text, state.language)
        if request.audio:
            self._job.mark("transcript")
        self._job.emit(heard)
        return heard.text

    def _read(self, text: str, question: Question | None) -> Reading:
        services, request = self._services, self._request
        if request.summarize:
            return Reading(
                "steps", "direct", 1, [Step(intent="summarize_text", parameters={"text": text})]
            )
        if request.steps:
            return Reading("steps", "direct", 1, list(request.steps))
        reading = read_request(
            text,
            names_in(services.workspace.listings),
            services.engines,
            self._model,
            self._job,
            self._earlier,
            llm_only=services.settings.planner == "llm",
            follows_up=bool(self._session.state.memory.paths),
        )
        reading = (question and dialogue.answer_to(question, text, reading)) or reading
        if reading.kind == "again":
            return dialogue.once_more(reading, self._session.state.last_step)
        return reading

    def _settle_steps(self, reading: Reading, proposal: Proposal | None) -> Memory:
        """Fixes the steps and their names, and returns the memory that they start from."""
        self._steps, memory = list(reading.steps), self._session.state.memory
        amends = reading.kind == "amend"
        if amends:
            self._steps = dialogue.amended(reading.steps[0], proposal)
        if proposal and (amends or dialogue.builds_on(self._steps, proposal)):
            self._steps = self._steps if amends else [*proposal.steps, *self._steps]
            self._written |= proposal.written
            memory = proposal.memory_before
        tagger = self._services.engines.tagger
        meanings = tagger.get().meanings if tagger.state == "ready" else None
        grounding = Grounding(self._services.workspace, meanings, heard=self._request.was_spoken)
        try:
            grounding.ground(self._steps, "" if self._request.steps else self._job.result.user_text)
        finally:
            self._job.emit(
                Planned(steps=self._steps, confidence=reading.confidence, planner=reading.planner)
            )
        reading.sure &= not grounding.guessed
        return memory

    def _execute(self, memory: Memory, *, sure: bool) -> TurnResult:
        services, session, job = self._services, self._session, self._job
        chats = any(step.intent == "general_chat" for step in self._steps)
        context = Context(
            staging.Stage(services.workspace),
            services.journal,
            self._model,
            session.id,
            job.result.language,
            memory.model_copy(deep=True),
            dialogue.conversation(self._earlier()) if chats else [],
        )
        outcomes = run_steps(
            self._steps,
            context,
            lambda index, step: job.emit(StepChanged(index=index, step=step)),
            self._grew,
        )
        session.state.memory = lasting_memory(context)
        session.state.last_step = dialogue.repeatable(self._steps)
        if not context.stage.nodes:
            done = [step.model_copy(update={"status": "done"}) for step in job.result.steps]
            said = self._said(outcomes, "\n") or approval.NOTHING_CHANGED.spoken_in(
                context.language
            )
            return self._reply("done", Phrase(said, said), steps=done)
        job.stop_if_cancelled()
        return self._propose(context, memory, outcomes, sure=sure)

    def _propose(
        self, context: Context, memory: Memory, outcomes: list[Outcome], *, sure: bool
    ) -> TurnResult:
        services, session = self._services, self._session
        check_undoable(context.stage)
        pending = Pending(id=uuid.uuid4().hex, changes=preview(context.stage))
        lead = self._said(outcomes, " ") if context.stage.undoes else ""
        is_exempt = not any(outcome.needs_approval for outcome in outcomes)
        # Turning confirmation off covers one's own requests, not undoing another session's work.
        is_unasked = not (self._request.confirm or context.stage.undoes)
        # A television can say "undo" too.
        commits = sure and (is_unasked or (is_exempt and not self._request.hands_free))
        result = approval.asking(self._job.result, pending, "" if is_exempt else lead)
        after = session.state.memory.model_copy(deep=True)
        proposal = Proposal(
            pending.id, result, context.stage, self._steps, memory, after, self._written
        )
        if session.proposal:
            services.history.save(approval.drop(session, session.proposal, REPLACED))
            session.state.memory = after.model_copy(deep=True)
        if commits:
            return approval.approve(session, proposal, services.journal, lead)
        session.proposal = proposal
        return result

    def _answer_proposal(self, proposal: Proposal, *, approved: bool) -> TurnResult:
        session, job = self._session, self._job
        hands_free = self._request.hands_free
        is_in_time = not hands_free or hands_free.may_approve == proposal.id
        if (
            approved
            and not (proposal.is_latest_question and is_in_time)
            and proposal.result.pending
        ):
            # Other talk or much time came between, so this "yes" may have meant something else.
            proposal.is_latest_question = True
            return approval.asking(job.result, proposal.result.pending)
        with job.timing("execute_ms"):
            if approved:
                settled = approval.approve(session, proposal, self._services.journal)
            else:
                settled = approval.drop(session, proposal)
        self._services.history.save(settled)
        own = {"turn_id", "user_text", "words"}
        return settled.model_copy(update={name: getattr(job.result, name) for name in own})

    def _grew(self, index: int, text: str) -> None:
        self._job.stop_if_cancelled()
        if text != (shown := self._job.result.steps[index].output):
            kept = len(shown) if text.startswith(shown) else 0
            self._job.emit(OutputGrew(index=index, kept=kept, text=text[kept:]))

    def _earlier(self) -> list[TurnResult]:
        turns = self._services.history.turns(self._session.id, limit=CONTEXT_TURNS)
        return [turn.result for turn in reversed(turns)]

    def _said(self, outcomes: list[Outcome], gap: str) -> str:
        language = self._job.result.language
        return gap.join(outcome.reply.spoken_in(language) for outcome in outcomes if outcome.reply)

    def _reply(self, status: Status, phrase: Phrase, **more: Any) -> TurnResult:
        result = self._job.result
        # Nothing staged survives a turn that ends without a proposal.
        steps = [
            step.model_copy(update={"status": "cancelled"}) if step.status == "staged" else step
            for step in result.steps
        ]
        answer = phrase.spoken_in(result.language)
        return result.model_copy(
            update={"status": status, "answer_text": answer, "steps": steps, **more}
        )
