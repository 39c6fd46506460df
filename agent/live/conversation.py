"""A hands-free conversation around the pipeline. Audio, controls and the time are its inputs."""

from collections import deque
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from agent import approval
from agent.audio.decoding import SAMPLE_RATE, Samples
from agent.audio.vad import SpeechScorer
from agent.intent.answers import verdict
from agent.intent.script import language_of
from agent.jobs import Job
from agent.live import barge_in, dictation
from agent.live.commits import Commits
from agent.live.dictation import Dictation
from agent.live.echo import EchoGuard
from agent.live.listener import Listener, Progress
from agent.live.phrases import after_wake_words, phrase
from agent.live.speaker import Speaker
from agent.live.task_news import TaskNews
from agent.live.understanding import Mode, Situation, Understander
from agent.live.utterances import Score, Utterance, Utterances
from agent.results import State, Transcript
from agent.runtime import Runtime
from agent.tts import wording
from agent.turn_end import detector
from agent.turn_end.protocol import LONGEST_PAUSE_SECONDS
from agent.turn_request import HandsFree, TurnRequest
from executors.errors import Phrase, SaysoError

ABSENT_AFTER_SECONDS = 30
MOST_WAITING_UTTERANCES = 4
MOST_EXTENDED_SAMPLES = 25 * SAMPLE_RATE

GOING_TO_SLEEP = Phrase("Going to sleep.", "我先休息了。")
AWAKE = Phrase("I'm listening.", "我在听。")
DICTATING = Phrase("Go ahead.", "请讲。")


@dataclass(frozen=True)
class _Extendable:
    job: Job
    speech: Samples


class Conversation:
    def __init__(
        self,
        runtime: Runtime,
        session_id: str,
        background: Executor,
        score: Score | None = None,
        *,
        push_to_talk: bool = False,
    ) -> None:
        self.outbox: deque[dict[str, Any] | bytes] = deque()
        self.confirm = True
        self.is_asleep = False
        self._runtime = runtime
        self._session_id = session_id
        self._language = runtime.state(session_id).language
        self._echo = EchoGuard()
        self._push_to_talk, settings = push_to_talk, runtime.settings
        self._utterances = (
            Commits() if push_to_talk else Utterances(score or SpeechScorer().feed, self._echo)
        )
        own_detector = (
            None if push_to_talk else detector(settings.turn_detector, settings, runtime.engines)
        )
        self._understander = Understander(runtime, session_id, own_detector)
        self._listener = Listener(self._utterances, self._understander, self._situation, background)
        self._speaker = Speaker(
            runtime, session_id, self._echo, background, self.outbox.append, paced=not push_to_talk
        )
        self._dictation: Dictation | None = None
        self._extendable: _Extendable | None = None
        self._task_news = TaskNews(runtime.tasks, session_id)
        self._is_closed = False
        self._announced: tuple[State, Mode] | None = None

    @property
    def state(self) -> State:
        reply = self._speaker.reply
        if self._is_closed:
            return "CLOSED"
        if self._utterances.is_hearing and not self.is_asleep:
            return "LISTENING"
        if reply and reply.job and reply.job.result.handoff_ticket:
            return "TRANSFERRING"
        return "IDLE" if not reply else "SPEAKING" if reply.playout.chunks_sent else "THINKING"

    @property
    def is_busy(self) -> bool:
        """Whether it has work that needs `advance` even if no more audio comes."""
        return bool(self._utterances.waiting) or self._speaker.is_busy

    @property
    def is_behind(self) -> bool:
        return len(self._utterances.waiting) >= MOST_WAITING_UTTERANCES

    def hear(self, pcm: bytes, now: float) -> None:
        if now - self._utterances.heard_at > ABSENT_AFTER_SECONDS:
            self.rejoin()
        for _ in self._utterances.hear(pcm, now):
            if not self.is_asleep:
                self._tell("input.started")
            if self._push_to_talk:
                self._speaker.cancel()

    def advance(self, now: float) -> None:
        try:
            if progress := self._listener.advance(now):
                (self._take_turn if progress.is_turn_over else self._show_words)(progress)
        except SaysoError as error:
            self._tell("error", message=error.phrase.spoken_in(self._language))
        self.outbox += self._task_news.events()
        if (self.state, self._mode) == ("IDLE", "commands") and (news := self._task_news.take()):
            self._speaker.asked = None  # a "yes" after it would be no answer to an earlier question
            self._say(news)
        self._speaker.hold(paused=self.state == "LISTENING")
        self._speaker.advance(now)
        if self._announced != (self.state, self._mode):
            self._announced = self.state, self._mode
            self._tell("state", state=self.state, mode=self._mode)

    def commit_input(self) -> None:
        if not self._utterances.commit():
            self._tell("transcript.discard")

    def interrupt(self) -> int:
        self._extendable = None
        return self._speaker.cancel()

    def rejoin(self) -> None:
        """On connecting or after an absence: old audio is dropped, and a question is put again."""
        self._utterances.drop_all()
        self._utterances.heard_at = float("inf")
        waiting = self._runtime.waiting(self._session_id)
        if waiting and waiting.pending and not (self.is_asleep or self._dictation):
            self._speaker.asked = None
            question = wording.in_the_end(approval.asking(waiting, waiting.pending))
            self._speaker.begin([question], waiting.language, asks_about=waiting.pending.id)

    def close(self, now: float) -> None:
        """A running turn goes on, as it does when any client leaves, and dictation is proposed."""
        self._utterances.drop_all()
        self._speaker.leave()
        self._listener.close()
        if self._dictation and self._dictation.text:
            self._runtime.submit(self._dictated(self._dictation))
        self._is_closed, self._dictation = True, None
        self.advance(now)

    @property
    def _mode(self) -> Mode:
        return "asleep" if self.is_asleep else "dictation" if self._dictation else "commands"

    def _situation(self, utterance: Utterance) -> Situation:
        last = self._extendable
        extends = (
            last
            and utterance.gap_seconds < LONGEST_PAUSE_SECONDS
            and self._runtime.can_take_back(last.job)
        )
        return Situation(self._mode, self.confirm, last.speech if last and extends else None)

    def _show_words(self, progress: Progress) -> None:
        transcript = progress.understanding.transcript
        if transcript.text and not self.is_asleep and not self._is_echo(progress):
            self._tell("transcript.partial", text=transcript.text)
            if barge_in.surely_interrupts(transcript) and not progress.understanding.extends:
                self._speaker.cancel()

    def _take_turn(self, progress: Progress) -> None:
        transcript = progress.understanding.transcript
        text, kind = transcript.text, phrase(transcript.text)
        self._extendable = None
        if self.is_asleep:
            if (text_after := after_wake_words(text)) is None:
                if self._push_to_talk:  # its client waits for an answer to every commit
                    self._tell("transcript.discard")
                return
            self.is_asleep, text, kind = False, text_after, None
        elif not text or self._is_echo(progress) or self._is_mere_noise(transcript):
            self._tell("transcript.discard")
            return
        elif not self._dictation and (text_after := after_wake_words(text)) is not None:
            text, kind = text_after, phrase(text_after)
        self._language = language_of(text, self._language)
        unheard = self._speaker.unheard
        self._speaker.cancel()
        if self._dictation:
            self._dictate(self._dictation, text)
        elif not text:
            self._say(AWAKE)
        elif kind == "sleep":
            self.is_asleep = True
            self._say(GOING_TO_SLEEP)
        elif kind == "resume" and unheard:
            self._speaker.begin(unheard, self._language)
        elif kind == "hush" and not (verdict(text) and self._awaits_an_answer):
            self._tell("transcript.discard")
        elif (name := dictation.asked_for(text)) is not None:
            self._dictation = Dictation(name)
            self._say(DICTATING)
        else:
            self._submit(text, progress)

    def _submit(self, text: str, progress: Progress) -> None:
        understood, utterance = progress.understanding, progress.utterance
        asked = self._speaker.asked
        latest = self._runtime.latest_job(self._session_id)
        if latest and understood.extends and latest.has_reached_out:
            self._tell("transcript.discard")  # with the first part again, it would be done twice
            return
        extends = latest.result.turn_id if latest and understood.extends else ""
        if extends:
            self._speaker.retract(extends)
        before = HandsFree(
            understood.transcript.words if text == understood.transcript.text else [],
            understood.job.backends,
            understood.job.latency_ms | {"turn_end_wait_ms": progress.marks_ms["turn_end"]},
            progress.marks_ms,
            may_approve=asked.pending_id if asked and asked.is_answered_at(utterance.began) else "",
            extends=extends,
            exchange=self._understander.take_exchange(),
        )
        confirm = self.confirm or utterance.broke_off
        request = TurnRequest(self._session_id, text, confirm=confirm, hands_free=before)
        job = self._runtime.submit(request)
        self._speaker.begin(job, self._language, exchange=before.exchange)
        if not verdict(text) and len(understood.speech) < MOST_EXTENDED_SAMPLES:
            self._extendable = _Extendable(job, understood.speech)

    def _dictate(self, dictated: Dictation, text: str) -> None:
        dictated.add(text)
        self._tell("dictation.text", text=dictated.text)
        if not dictated.is_over:
            return
        if dictated.text:
            self._speaker.begin(self._runtime.submit(self._dictated(dictated)), self._language)
        else:
            self._say(approval.NOTHING_CHANGED)
        self._dictation = None

    def _dictated(self, dictated: Dictation) -> TurnRequest:
        steps = (dictated.step,)
        return TurnRequest(self._session_id, dictated.text, steps=steps, hands_free=HandsFree())

    def _is_echo(self, progress: Progress) -> bool:
        text, said = progress.understanding.transcript.text, self._speaker.last_said
        repeats = barge_in.repeats(text, said, has_echoed=self._echo.has_echoed)
        return progress.utterance.may_be_echo and repeats

    def _is_mere_noise(self, transcript: Transcript) -> bool:
        if self._dictation:
            return False
        is_over_reply = self._speaker.reply is not None
        return barge_in.is_mere_noise(
            transcript, is_over_reply=is_over_reply, awaits_an_answer=self._awaits_an_answer
        )

    @property
    def _awaits_an_answer(self) -> bool:
        runtime, session_id = self._runtime, self._session_id
        return bool(runtime.waiting(session_id) or runtime.state(session_id).awaits_an_answer)

    def _say(self, words: Phrase) -> None:
        self._speaker.begin([words.spoken_in(self._language)], self._language)

    def _tell(self, event: str, **fields: object) -> None:
        self.outbox.append({"type": event, **fields})
