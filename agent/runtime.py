"""The one object that the page, the API and the command line all work through."""

import gc
import logging
import sqlite3
import threading
import time
import uuid
from collections import OrderedDict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from agent import approval
from agent.engines import Engines
from agent.foreground import foreground
from agent.jobs import Job, ms_since
from agent.pipeline import Turn
from agent.results import Finished, Transcript, TurnResult
from agent.services import Services
from agent.session import Checkpoint, Session, SessionState
from agent.settings import Settings
from agent.stt.hearing import hear
from agent.turn_request import TurnRequest
from executors.errors import SaysoError

logger = logging.getLogger(__name__)

MAX_TURNS_AT_ONCE = 64
KEPT_JOBS = 200
KEPT_SESSIONS = 500


class Busy(SaysoError):
    pass


class Runtime:
    def __init__(self, settings: Settings, engines: Engines | None = None) -> None:
        self.services = services = Services.open(settings, engines or Engines.selected_by(settings))
        self.workspace, self.journal = services.workspace, services.journal
        self.history, self.library = services.history, services.library
        self.memories, self.desk = services.memories, services.desk
        self.tasks = services.tasks
        self.devices: set[str] = set()
        """The sessions that a push-to-talk client is connected to."""
        self._lock = threading.Lock()
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        self._jobs: OrderedDict[tuple[str, str], Job] = OrderedDict()
        self._workers = ThreadPoolExecutor(MAX_TURNS_AT_ONCE, "turn")

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def engines(self) -> Engines:
        return self.services.engines

    def reconfigure(self, **changes: object) -> None:
        """Switches backends, models or keys. Turns that have begun keep the ones they had."""
        with self._lock:
            settings = self.settings.changed(**changes)
            engines = self.engines.switched(self.settings, settings)
            self.services = replace(self.services, settings=settings, engines=engines)
        gc.collect()  # a model that is no longer selected holds gigabytes until this runs

    def submit(self, request: TurnRequest) -> Job:
        """Starts a turn, which runs to its end whether or not anyone follows it."""
        request = replace(request, turn_id=request.turn_id or uuid.uuid4().hex)
        key = request.session_id, request.turn_id
        with self._lock:
            if known := self._jobs.get(key):
                return known
            finished = [own for own, job in self._jobs.items() if job.finished]
            if len(self._jobs) - len(finished) >= MAX_TURNS_AT_ONCE:
                raise Busy(f"Sayso is busy with {MAX_TURNS_AT_ONCE} turns. Try again in a moment.")
            for own in finished[:-KEPT_JOBS]:
                del self._jobs[own]
            job = self._jobs[key] = Job(request.turn_id, request.session_id)
        if before := request.hands_free:
            job.backends, job.latency_ms = list(before.backends), dict(before.latency_ms)
            job.marks_ms = dict(before.marks_ms)
        job.marks_ms["audio_in" if request.was_spoken else "text_in"] = 0
        self._workers.submit(self._run, request, job)
        return job

    def latest_job(self, session_id: str) -> Job | None:
        with self._lock:
            return next(
                (job for key, job in reversed(self._jobs.items()) if key[0] == session_id), None
            )

    def waiting(self, session_id: str) -> TurnResult | None:
        """The turn whose change waits for approval."""
        session = self._sessions.get(session_id)
        proposal = session.proposal if session else None
        return proposal.result if proposal else None

    def state(self, session_id: str) -> SessionState:
        return SessionState.model_validate_json(self.history.state(session_id))

    def can_take_back(self, job: Job) -> bool:
        """Whether it is its session's latest turn, and nothing has come of it yet."""
        session = self._sessions.get(job.result.session_id)
        is_latest = self.latest_job(job.result.session_id) is job
        return (
            is_latest
            and not job.has_reached_out
            and (not job.finished or bool(session and session.checkpoint))
        )

    def go_on(self, session_id: str, pending_id: str) -> Job | None:
        """Approves a pending external step. That takes its time, and so is a turn of its own."""
        session = self._sessions.get(session_id)
        proposal = session.proposal if session else None
        if not (proposal and proposal.id == pending_id and proposal.paused):
            return None
        return self.submit(TurnRequest(session_id, proposal.result.user_text, approves=pending_id))

    def confirm(self, session_id: str, pending_id: str, *, approve: bool) -> TurnResult:
        if approve and (going_on := self.go_on(session_id, pending_id)):
            return going_on.wait()
        started = time.perf_counter()
        with self._session(session_id) as session:
            proposal = session.proposal
            if not proposal or proposal.id != pending_id:
                return TurnResult(
                    turn_id=uuid.uuid4().hex,
                    session_id=session_id,
                    state="IDLE",
                    status="refused",
                    answer_text=approval.STALE.spoken_in(session.state.language),
                )
            session.checkpoint = None
            if approve:
                result = approval.approve(session, proposal, self.journal)
            else:
                result = approval.drop(session, proposal)
            result.latency_ms = result.latency_ms | {"commit_ms": ms_since(started)}
            self._store(session, result)
            if job := self._jobs.get((session_id, result.turn_id)):
                job.result = result
            return result

    def transcribe(self, audio: IO[bytes], job: Job | None = None) -> Transcript:
        job = job or Job("", "")
        return hear(audio, self.engines.recogniser.get(job), self.settings.languages, [], job)

    def delete_session(self, session_id: str) -> None:
        with self._session(session_id) as session:
            session.proposal = session.declined = session.checkpoint = None
            self.history.delete_session(session_id)
            self.memories.forget_all_of(session_id)
            self.tasks.delete_session(session_id)
        with self._lock:
            for key in [
                key for key, job in self._jobs.items() if key[0] == session_id and job.finished
            ]:
                del self._jobs[key]

    def close(self) -> None:
        with self._lock:
            for job in self._jobs.values():
                job.cancel()
        self._workers.shutdown()
        self.services.close()

    @foreground()
    def _run(self, request: TurnRequest, job: Job) -> None:
        result = job.result.model_copy(update={"status": "failed", "state": "IDLE"})
        try:
            with self._session(request.session_id) as session:
                if stored := self.history.turn(request.session_id, request.turn_id):
                    result = stored
                    return
                job.latency_ms["queue_ms"] = job.elapsed_ms
                if request.hands_free:
                    self._take_back(session, request.hands_free.extends)
                state = session.state.model_dump_json()
                is_asked = bool(session.proposal and session.proposal.is_latest_question)
                session.checkpoint = Checkpoint(request.turn_id, state, session.proposal, is_asked)
                result = Turn(self.services, session, request, job).run()
                if result.commit_id or result.handoff_ticket:
                    session.checkpoint = None
                job.mark("done")
                result.marks_ms = dict(job.marks_ms)
                result.state = "TRANSFERRING" if result.handoff_ticket else "IDLE"
                result.backends = job.backends
                result.latency_ms = job.latency_ms | {"turn_total_ms": job.elapsed_ms}
                if not (request.plan_only or request.documents_only):
                    self._store(session, result)
        except Exception as error:
            logger.exception("A turn could not be run")
            result.answer_text = f"Sayso's history cannot be read: {error}"
        finally:
            if request.hands_free and request.hands_free.exchange:
                request.hands_free.exchange.close()
            job.emit(Finished(result=result))

    def _take_back(self, session: Session, turn_id: str) -> None:
        before = session.checkpoint
        if not before or before.turn_id != turn_id:
            return
        session.state = SessionState.model_validate_json(before.state)
        session.proposal, session.declined = before.proposal, None
        self.history.delete_turn(session.id, turn_id)
        self.memories.forget_all_of(session.id, turn_id)
        if before.proposal:
            before.proposal.is_latest_question = before.was_latest_question
            self.history.save(before.proposal.result)

    def _store(self, session: Session, result: TurnResult) -> None:
        try:
            self.services.keep(result)
            self.history.save_state(session.id, session.state.model_dump_json())
        except sqlite3.Error as error:  # the turn's result holds, and must still be reported
            logger.error("The turn could not be added to the history: %s", error)

    @contextmanager
    def _session(self, session_id: str) -> Iterator[Session]:
        """Holds the session for one turn. State is read afresh: another process may share it."""
        with self._lock:
            session = self._sessions.setdefault(session_id, Session(session_id, SessionState()))
            self._sessions.move_to_end(session_id)
            for old in list(self._sessions.values())[:-KEPT_SESSIONS]:
                if not old.one_turn_at_a_time.locked():
                    del self._sessions[old.id]
        with session.one_turn_at_a_time:
            session.state = self.state(session_id)
            yield session
