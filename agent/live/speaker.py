"""Sayso's side of a conversation: one reply at a time, which can be held, resumed or cancelled."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from agent.jobs import Job
from agent.live.echo import EchoGuard
from agent.live.playout import Playout
from agent.live.reply import Reply
from agent.realtime.exchange import Exchange
from agent.results import Finished, TurnResult
from agent.runtime import Runtime

APPROVAL_WITHIN_SECONDS = 30

Send = Callable[[dict[str, Any] | bytes], None]


@dataclass
class Asked:
    """A pending change, and when its question was put aloud."""

    pending_id: str
    began: float
    ended: float

    def is_answered_at(self, moment: float) -> bool:
        return self.began <= moment <= self.ended + APPROVAL_WITHIN_SECONDS


@dataclass
class _Report:
    """A turn whose events are still to be passed on."""

    reply: Reply
    job: Job
    events_sent: int = 0


class Speaker:
    def __init__(
        self,
        runtime: Runtime,
        session_id: str,
        echo: EchoGuard,
        background: Executor,
        send: Send,
        *,
        paced: bool,
    ) -> None:
        self.reply: Reply | None = None
        self.asked: Asked | None = None
        self.last_said = ""
        self.unheard: list[str] = []
        self._runtime = runtime
        self._session_id = session_id
        self._echo = echo
        self._background = background
        self._send = send
        self._paced = paced
        self._asks_about = ""
        self._is_asking = False
        self._reports: list[_Report] = []

    @property
    def is_busy(self) -> bool:
        return bool(self.reply or self._reports)

    def begin(
        self,
        source: Job | Sequence[str],
        language: str,
        asks_about: str = "",
        exchange: Exchange | None = None,
    ) -> None:
        self.cancel()
        self.reply = Reply(
            source,
            language,
            self._runtime.engines.voice,
            self._background,
            Playout(paced=self._paced),
            exchange,
        )
        self._asks_about, self.unheard = asks_about, []
        turn_id = source.result.turn_id if isinstance(source, Job) else None
        self._tell("response.started", turn_id=turn_id)
        if isinstance(source, Job):
            self._reports.append(_Report(self.reply, source))

    def hold(self, *, paused: bool) -> None:
        if self.reply and self.reply.playout.is_paused != paused:
            self.reply.playout.is_paused = paused
            self._tell("playback.pause" if paused else "playback.resume")

    def cancel(self) -> int:
        """How many chunks of audio were cleared. Doing it twice is harmless."""
        if not (reply := self.reply):
            return 0
        self.unheard = reply.cancel(turn=True)
        self._tell("playback.clear")
        self._end(reply, "response.interrupted")
        return len(reply.playout.unsent)

    def retract(self, turn_id: str) -> None:
        """The turn heard only half a command, so its result is withheld if it is not yet out."""
        self.cancel()
        self._reports = [it for it in self._reports if it.job.result.turn_id != turn_id]
        self._send({"type": "turn.retracted", "turn_id": turn_id})

    def leave(self) -> None:
        """Falls silent, but lets the turn run to its end."""
        if reply := self.reply:
            reply.cancel(turn=False)
            self._end(reply, "response.interrupted")
        self._reports = []

    def advance(self, now: float) -> None:
        if self.reply and self.reply.job and self.reply.job.cancelled:  # by the page's Stop button
            self.cancel()
        if reply := self.reply:
            self._speak(reply, now)
        self._reports = [report for report in self._reports if not self._pass_on(report)]
        if reply and reply.is_over:
            self._end(reply, "response.done")

    def _speak(self, reply: Reply, now: float) -> None:
        had_voice = not reply.voice_fault
        for part in reply.advance(now):
            if isinstance(part, str):
                self.last_said = reply.said
                for report in self._reports:  # the words heard must not come after their answer
                    self._catch_up(report)
                self._tell("response.text", text=part)
            else:
                self._echo.played(part, now)
                self._send(part.astype("<i2").tobytes())
        if reply.is_all_sent and reply.playout.is_waiting:
            reply.playout.is_waiting = False
            self._tell("response.audio_done", bytes=2 * reply.playout.samples_sent)
        if had_voice and reply.voice_fault:
            self._tell("response.unvoiced", message=reply.voice_fault)
        pending = reply.job.result.pending if reply.job else None
        if (about := pending.id if pending else self._asks_about) and reply.has_begun:
            if not (self.asked and self._is_asking):
                self.asked = Asked(about, now, now)
            self.asked.ended, self._is_asking = now, True

    def _catch_up(self, report: _Report) -> TurnResult | None:
        """Sends the turn's new events, all but its result, which is returned once there is one."""
        for event in report.job.events_after(report.events_sent):
            if isinstance(event, Finished):
                return event.result
            report.events_sent += 1
            self._send(event.model_dump())
        return None

    def _pass_on(self, report: _Report) -> bool:
        """True once the turn's result is out, which waits for the timings of its first audio."""
        result, reply = self._catch_up(report), report.reply
        if not result or (reply is self.reply and not reply.has_begun):
            return False
        self._save(reply)
        result = result.played(reply.playback())
        if not result.handoff_ticket:
            result.state = "SPEAKING" if reply is self.reply and not reply.is_over else "IDLE"
        self._send(Finished(result=result).model_dump())
        return True

    def _end(self, reply: Reply, event: str) -> None:
        self._save(reply)
        self._tell(event, spoken_text=reply.playback().text)
        self.reply, self._is_asking = None, False

    def _save(self, reply: Reply) -> None:
        if reply.job:
            turn_id = reply.job.result.turn_id
            self._runtime.history.save_playback(self._session_id, turn_id, reply.playback())

    def _tell(self, event: str, **fields: object) -> None:
        assert self.reply
        self._send({"type": event, "response_id": self.reply.id, **fields})
