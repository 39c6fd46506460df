"""Recognises speech while it goes on and in its pauses, and says when a turn is over."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import dataclass

import numpy as np

from agent.audio.vad import FRAME_SECONDS
from agent.jobs import Job
from agent.live.commits import Commits
from agent.live.understanding import Situation, Understander, Understanding
from agent.live.utterances import Utterance, Utterances
from executors.errors import Cancelled

PAUSE_FROM_SECONDS = FRAME_SECONDS
WORDS_SO_FAR_EVERY_FRAMES = 36

# About what the selected recogniser takes, so that its words are ready as the wait ends.
_CHECK_AHEAD_SECONDS = 0.6
_LONGEST_WITH_WORDS_SO_FAR_FRAMES = int(20 / FRAME_SECONDS)


@dataclass(frozen=True)
class Progress:
    utterance: Utterance
    understanding: Understanding
    marks_ms: dict[str, float]
    is_turn_over: bool


@dataclass
class _Work:
    utterance: Utterance
    voiced_frames: int
    is_whole: bool
    """Begun in a pause, not in mid-word."""
    job: Job
    future: Future[Understanding]
    finished: float | None = None


class Listener:
    def __init__(
        self,
        utterances: Utterances | Commits,
        understander: Understander,
        situation: Callable[[Utterance], Situation],
        background: Executor,
    ) -> None:
        self._utterances = utterances
        self._understander = understander
        self._situation = situation
        self._background = background
        self._work: _Work | None = None

    def close(self) -> None:
        """Work that has yet to begin must not send speech to a service after the call."""
        if self._work and not self._work.future.done():
            self._work.job.cancel()
        self._understander.close()

    def advance(self, now: float) -> Progress | None:
        """Work that later speech has overtaken only serves as the words so far."""
        waiting, work = self._utterances.waiting, self._work
        if work and not work.future.done():
            if work.is_whole and work.voiced_frames != work.utterance.voiced_frames:
                work.job.cancel()
            return None
        if not waiting:
            return None
        utterance = waiting[0]
        silence = self._utterances.silence_seconds(utterance, now)
        is_paused = utterance.is_closed or silence >= PAUSE_FROM_SECONDS
        if not work or work.utterance is not utterance:
            self._draft_if_due(utterance, 0, is_paused)
            return None
        if isinstance(work.future.exception(), Cancelled):
            self._draft_if_due(utterance, work.voiced_frames, is_paused)
            return None
        if work.future.exception():
            waiting.popleft()
        understanding, is_news = work.future.result(), work.finished is None
        work.finished = now if work.finished is None else work.finished
        silence = np.inf if utterance.is_closed else silence
        is_over = False
        if not work.is_whole or work.voiced_frames != utterance.voiced_frames:
            self._draft_if_due(utterance, work.voiced_frames, is_paused)
        elif not understanding.is_final and understanding.is_over_after(
            silence + _CHECK_AHEAD_SECONDS
        ):
            self._start(utterance, is_paused, understanding)
        elif is_over := understanding.is_final and understanding.is_over_after(silence):
            waiting.popleft()
        moments = {
            "vad_done": min(work.finished, utterance.last_voiced + PAUSE_FROM_SECONDS),
            "transcript": work.finished,
            "turn_end": now,
        }
        marks = {
            name: round(1000 * (at - utterance.last_voiced), 1) for name, at in moments.items()
        }
        return Progress(utterance, understanding, marks, is_over) if is_news or is_over else None

    def _draft_if_due(self, utterance: Utterance, frames_drafted: int, is_paused: bool) -> None:
        shows_words = (
            utterance.voiced_frames - frames_drafted >= WORDS_SO_FAR_EVERY_FRAMES
            and len(utterance.frames) < _LONGEST_WITH_WORDS_SO_FAR_FRAMES
            and self._situation(utterance).mode != "asleep"
        )
        if is_paused or shows_words:
            self._start(utterance, is_paused, None)

    def _start(self, utterance: Utterance, is_paused: bool, draft: Understanding | None) -> None:
        given = np.concatenate(utterance.frames), self._situation(utterance)
        if draft:
            future = self._background.submit(self._understander.check, *given, draft)
        else:
            first = self._understander.draft if is_paused else self._understander.glimpse
            future = self._background.submit(first, *given)
        self._work = _Work(utterance, utterance.voiced_frames, is_paused, given[1].job, future)
