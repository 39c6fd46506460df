"""One browser tab's session: what it shows, and what its widgets ask of the runtime."""

import re
import uuid
from dataclasses import replace
from typing import IO

import streamlit as st

from agent.jobs import Job
from agent.results import TurnResult
from agent.runtime import Busy, Runtime
from agent.turn_request import TurnRequest
from agent.ui.text import label

VIEW = "view"
ASSISTANT = "Assistant"
CONFIRM = "confirm_changes"
# A turn that ends this soon is drawn once, finished, instead of stage by stage: drawing takes
# processor time from the models.
_QUICK_TURN_SECONDS = 1


class Visit:
    """Made anew by every run of the page, so a callback knows what was on screen."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.session_id = _session_id()
        self.job = runtime.latest_job(self.session_id)
        self.running = self.job if self.job and not self.job.finished else None
        self.waiting = runtime.waiting(self.session_id)
        self._latest = self._last_stored()
        # The stored copy also knows what was played of the reply.
        if self.job and not (self._latest and self._latest.turn_id == self.job.result.turn_id):
            self._latest = self.job.result
        self._latest_id = self._latest.turn_id if self._latest else ""

    @property
    def shown(self) -> TurnResult | None:
        """The latest turn, or an earlier one whose change was confirmed or cancelled since."""
        settled: dict[str, TurnResult] = st.session_state.get("settled", {})
        return settled.get(self._latest_id, self._latest)

    def is_waiting(self, result: TurnResult) -> bool:
        waiting = self.runtime.waiting(result.session_id)
        return bool(waiting and waiting.pending == result.pending)

    def say(self, text: str, *, summarize: bool = False) -> None:
        if text.strip():
            request = TurnRequest(self.session_id, text, summarize=summarize)
            self._submit(request, f"{self._latest_id} {text}")

    def play(self, audio: IO[bytes], recording_id: str, *, summarize: bool = False) -> None:
        self._submit(TurnRequest(self.session_id, audio=audio, summarize=summarize), recording_id)

    def undo(self, commit_id: str, *, redo: bool) -> None:
        request = TurnRequest.undoing(self.session_id, redo=redo, commit_id=commit_id)
        self._submit(request, f"{self._latest_id} {commit_id}")
        st.session_state[VIEW] = ASSISTANT

    def answer(self, asked: TurnResult, *, approve: bool) -> None:
        assert asked.pending
        if approve and (job := self.runtime.go_on(self.session_id, asked.pending.id)):
            st.session_state.update({"jobs": [*_unfinished(), job], VIEW: ASSISTANT})
            return
        result = self.runtime.confirm(self.session_id, asked.pending.id, approve=approve)
        if result.turn_id == asked.turn_id:
            st.session_state["settled"] = {self._latest_id: result}
        else:
            st.toast(label(result.answer_text))

    def stop(self) -> None:
        """Also the turns that the latest one is queued behind."""
        for job in [*_unfinished(), self.job]:
            if job:
                job.cancel()

    def rerun_once_finished(self, within_seconds: float = 0) -> None:
        if self.running and self.running.finishes_within(within_seconds):
            st.rerun()

    def _submit(self, request: TurnRequest, origin: str) -> None:
        """The turn's id comes from its input, so a browser that sends it twice starts one turn."""
        turn_id = uuid.uuid5(uuid.NAMESPACE_OID, ascii(origin)).hex
        confirm = st.session_state.get(CONFIRM, True)
        try:
            job = self.runtime.submit(replace(request, turn_id=turn_id, confirm=confirm))
        except Busy as error:
            st.toast(label(str(error)))
            return
        st.session_state["jobs"] = [*_unfinished(), job]
        job.has_words_within(_QUICK_TURN_SECONDS)

    def _last_stored(self) -> TurnResult | None:
        turns = self.runtime.history.turns(self.session_id, limit=1)
        return turns[0].result if turns else None


def open_session(session_id: str = "") -> None:
    """Without an id, a new one."""
    st.session_state["session_id"] = session_id or uuid.uuid4().hex
    st.session_state[VIEW] = ASSISTANT


def _session_id() -> str:
    """Kept in the address, which is all of a tab that survives a reload."""
    in_address = st.query_params.get("session", "")
    known = in_address if re.fullmatch(r"[^\x00-\x1f]{1,200}", in_address) else uuid.uuid4().hex
    session_id: str = st.session_state.setdefault("session_id", known)
    if session_id != in_address:
        st.query_params["session"] = session_id
    return session_id


def _unfinished() -> list[Job]:
    return [job for job in st.session_state.get("jobs", []) if not job.finished]
