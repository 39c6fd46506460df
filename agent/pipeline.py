"""One turn: audio or text in, typed events out."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent import approval, dialogue
from agent.execution import Execution, TurnHalf
from agent.intent.answers import verdict
from agent.intent.grounding import Grounding
from agent.intent.planner import fast_reading, may_be_for_documents, may_be_mere_talk, read_request
from agent.intent.reading import Reading, chat
from agent.intent.script import language_of
from agent.results import Heard, Planned, Stage, Status, TurnResult
from agent.session import Proposal, Question
from agent.stt.hearing import hear
from agent.support import triage
from agent.surrogates import without_surrogates
from executors.errors import Cancelled, NeedsInput, Offer, Phrase, Refused, SaysoError
from executors.plan import Memory, Step

logger = logging.getLogger(__name__)

MAX_TEXT_CHARACTERS = 2_000_000

NO_SPEECH = Phrase(
    "I didn't hear any speech. Check the microphone and try again.",
    "没有听到说话，请检查麦克风后再试一次。",
)
ONLY_QUESTIONS = Phrase("In support mode I only answer questions.", "客服模式下我只回答问题。")
OKAY, YES = Phrase("Okay.", "好的。"), Phrase("Yes", "好的")
NOT_A_PLAN: dict[str, tuple[Status, Phrase]] = {
    "nothing": ("done", approval.NOTHING_CHANGED),
    "unsupported": ("refused", Phrase(
        "I can't do that. I create, edit, move, copy, delete, find, summarize and run files.",
        "这个我做不到。我可以创建、修改、移动、复制、删除、查找、总结和运行文件。",
    )),
    "unclear": ("needs_input", Phrase(
        "I'm not sure what you mean. Could you say it another way?", "我没太明白，能换个说法吗？"
    )),
}  # fmt: skip


@dataclass(eq=False)
class Turn(TurnHalf):
    def __post_init__(self) -> None:
        self._stage: Stage = "transcript"
        self._execution = Execution(self._services, self._session, self._request, self._job)

    def run(self) -> TurnResult:
        """Never raises: a failure is a result that says what happened."""
        result = self._guarded(self._respond)
        if not self._services.is_support or self._request.documents_only or self._request.plan_only:
            return result
        state = self._session.state
        if result.status not in ("refused", "no_speech"):
            state.misses = 0
        elif step := triage.after_miss(state):
            state.misses, state.question, state.offer = 0, None, None
            reading = dialogue.certain([step])
            result = self._guarded(
                lambda: self._carry_out(reading, self._settle_steps(reading, None))
            )
        return result

    def _guarded(self, work: Callable[[], TurnResult]) -> TurnResult:
        try:
            return work()
        except Offer as offer:
            return self._offer(offer)
        except NeedsInput as asked:
            self._session.state.question = Question(
                steps=self._execution.steps,
                step=asked.step,
                parameter=asked.parameter,
                options=asked.options,
            )
            return self._reply("needs_input", asked.phrase, options=asked.options)
        except Cancelled as stop:
            return self._reply("cancelled", self._execution.after_what_stands(stop.phrase))
        except SaysoError as error:
            status: Status = "refused" if isinstance(error, Refused) else "failed"
            trouble = self._execution.after_what_stands(error.phrase)
            return self._reply(status, trouble, failed_stage=self._stage)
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
        offer, session.state.offer = session.state.offer, None
        declined, session.declined = session.declined, None
        if request.approves:
            if not session.proposal or session.proposal.id != request.approves:
                return self._reply("refused", approval.STALE)
            return self._answer_proposal(session.proposal, approved=True)
        is_command = not (request.steps or request.summarize or request.documents_only)
        if self._services.is_support and (request.steps or request.summarize):
            raise Refused(*ONLY_QUESTIONS)
        answer = verdict(text) if is_command else None
        is_an_answer = bool(answer and (question or offer))
        if answer and session.proposal and not is_an_answer and not request.plan_only:
            return self._answer_proposal(session.proposal, approved=answer == "yes")
        if answer == "no" and is_an_answer:
            return self._reply("cancelled", OKAY if offer else approval.NOTHING_CHANGED)
        is_small_talk = self._services.is_support and is_command and not is_an_answer
        if is_small_talk and (courtesy := triage.courtesy(text)):
            return self._reply("done", courtesy)
        proposal = (
            session.proposal if session.proposal and session.proposal.is_latest_question else None
        )
        with self._job.timing("intent_ms"):
            reading = self._read(text, question, offer)
            self._show_plan(reading, [])
            takes_back = reading.kind == "nothing" or reading.steps == [Step(intent="undo")]
            if proposal and takes_back and not request.plan_only:
                return self._answer_proposal(proposal, approved=False)
            if proposal and not request.plan_only:
                proposal.is_latest_question = False
            if reading.kind in NOT_A_PLAN:
                return self._reply(*NOT_A_PLAN[reading.kind])
            revised = proposal or (declined if dialogue.renames(reading) else None)
            memory = self._settle_steps(reading, revised)
        return self._carry_out(reading, memory)

    def _carry_out(self, reading: Reading, memory: Memory) -> TurnResult:
        self._job.mark("plan")
        if self._request.plan_only:
            return self._reply("done", Phrase("", ""))
        self._stage = "action"
        with self._job.timing("execute_ms"):
            return self._execution.run(memory, sure=reading.sure)

    def _listen(self) -> str:
        services, request, state = self._services, self._request, self._session.state
        heard = Heard(text=request.text.strip(), language=state.language)
        if request.audio:
            recogniser = services.engines.recogniser.get(self._job)
            hints = [] if request.summarize else services.hints(state)
            languages = services.settings.languages
            transcript = hear(request.audio, recogniser, languages, hints, self._job)
            heard.text, heard.words = transcript.text, transcript.words
        elif request.hands_free:
            heard.words = request.hands_free.words
        if len(heard.text) > MAX_TEXT_CHARACTERS:
            raise Refused(f"That is more than the {MAX_TEXT_CHARACTERS:,} characters a turn takes.")
        heard.text = without_surrogates(heard.text)
        if not request.steps:
            heard.language = state.language = language_of(heard.text, state.language)
        if request.audio:
            self._job.mark("transcript")
        self._job.emit(heard)
        return heard.text

    def _read(self, text: str, question: Question | None, offer: Step | None) -> Reading:
        services, request = self._services, self._request
        if request.summarize:
            return dialogue.certain([Step(intent="summarize_text", parameters={"text": text})])
        if request.steps:
            return dialogue.certain(request.steps)
        asking = Step(intent="ask_knowledge", parameters={"question": text})
        if request.documents_only:
            return dialogue.certain([asking])
        if services.is_support:
            reading = fast_reading(text, {}, services.engines, self._job)
            step = triage.triage(
                text, reading, self._session.state, services.settings.sensitive_topics
            )
            reading = dialogue.certain([step], "fast")
        else:
            reading = read_request(
                text,
                services.names(),
                services.engines,
                self._execution.model,
                self._job,
                partial(services.earlier_turns, self._session.id),
                llm_only=services.settings.planner == "llm",
                follows_up=bool(self._session.state.memory.paths),
            )
        if offer and verdict(text) == "yes":
            reading = dialogue.certain([offer])
        elif question and (answered := dialogue.answer_to(question, text, reading)):
            reading = answered
        elif may_be_for_documents(text, reading) and self._execution.knowledge.covers(text):
            reading = dialogue.certain([asking], reading.planner)
        elif may_be_mere_talk(reading) and not services.toolbox.is_set_up:
            reading = replace(reading, steps=[chat(text)])
        if reading.kind == "again":
            return dialogue.once_more(reading, self._session.state.last_step)
        return reading

    def _settle_steps(self, reading: Reading, proposal: Proposal | None) -> Memory:
        """Fixes the steps and their names, and returns the memory that they start from."""
        memory, amends = self._session.state.memory, reading.kind == "amend"
        steps = dialogue.amended(reading.steps[0], proposal) if amends else list(reading.steps)
        if proposal and (amends or dialogue.builds_on(steps, proposal)):
            steps = steps if amends else [*proposal.steps, *steps]
            self._execution.written |= proposal.written
            memory = proposal.memory_before
        self._execution.steps = steps

        def meanings(phrases: list[str]) -> NDArray[np.float32]:
            return self._services.engines.embedder.get(self._job).meanings(phrases)

        grounding = Grounding(self._services.workspace, meanings, heard=self._request.was_spoken)
        try:
            grounding.ground(steps, "" if self._request.steps else self._job.result.user_text)
        finally:
            self._show_plan(reading, steps)
        reading.sure &= not grounding.guessed
        return memory

    def _show_plan(self, reading: Reading, steps: list[Step]) -> None:
        self._job.emit(Planned(steps=steps, confidence=reading.confidence, planner=reading.planner))

    def _offer(self, offer: Offer) -> TurnResult:
        status: Status = "refused" if offer.refuses else "needs_input"
        # Finding nothing is no fault of the step's.
        steps = [
            step.model_copy(update={"status": "done"}) if step.status == "failed" else step
            for step in self._job.result.steps
        ]
        self._job.result = self._job.result.model_copy(update={"steps": steps})
        if not offer.step or self._request.documents_only:
            return self._reply(status, offer.lead)
        self._session.state.offer = offer.step
        return self._reply(status, offer.phrase, options=[YES.spoken_in(self._job.result.language)])

    def _answer_proposal(self, proposal: Proposal, *, approved: bool) -> TurnResult:
        self._stage = "action"
        return self._execution.answer(proposal, approved=approved)

    def _reply(self, status: Status, phrase: Phrase, **more: Any) -> TurnResult:
        return self._job.result.ended(status, phrase, **more)
