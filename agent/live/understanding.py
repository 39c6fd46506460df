"""Works out what speech says and whether it is finished, without acting on any of it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from agent.audio.decoding import SAMPLE_RATE, Samples
from agent.intent.answers import verdict
from agent.intent.hints import hints_for
from agent.intent.mentions import names_in
from agent.intent.planner import fast_reading
from agent.intent.reading import Reading
from agent.jobs import Job
from agent.live import dictation
from agent.live.phrases import after_wake_words, phrase
from agent.live.turn_end import DOUBTFUL_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS, Pause, TurnDetector
from agent.results import Transcript
from agent.runtime import Runtime
from agent.stt.hearing import hear
from executors.actions import registry

Mode = Literal["commands", "dictation", "asleep"]

CERTAIN_PLAN_FROM = 0.9
CERTAIN_WORD_FROM = 0.5
CERTAIN_FREE_WORD_FROM = 0.85
# "Yes, but…" has a pause in it, and must not approve.
PAUSE_AFTER_YES_SECONDS = 0.35

_LONGEST_PHRASE_SAMPLES = int(2.5 * SAMPLE_RATE)
_WAKE_SAMPLES = 5 * SAMPLE_RATE


@dataclass(frozen=True)
class Situation:
    mode: Mode
    confirm: bool
    earlier: Samples | None = None
    """The speech of a turn that ended a moment ago, which this may be the rest of."""


@dataclass(frozen=True)
class Understanding:
    transcript: Transcript
    speech: Samples
    extends: bool
    job: Job
    """Holds the timings and the backends."""
    silence_needed: float = 0
    is_final: bool = True
    """False while the selected recogniser has yet to check the quick one's words."""


class Understander:
    """The quick recogniser goes first. Its words stand only where the plan is certain."""

    def __init__(self, runtime: Runtime, session_id: str, detector: TurnDetector) -> None:
        self._runtime = runtime
        self._session_id = session_id
        self._detector = detector

    def draft(self, speech: Samples, situation: Situation) -> Understanding:
        if situation.mode == "asleep":
            heard = self._heard(speech[:_WAKE_SAMPLES], ["Sayso"], quick=True)
            # What follows the wake words is a command like any other.
            is_final = not after_wake_words(heard.transcript.text)
            wait = DOUBTFUL_PAUSE_SECONDS
            return replace(heard, speech=speech, silence_needed=wait, is_final=is_final)
        if situation.earlier is not None and len(speech) < _LONGEST_PHRASE_SAMPLES:
            alone = self._heard(speech, [], quick=True)
            text = alone.transcript.text
            if not text or phrase(text) or verdict(text):
                return self._judged(alone, situation)
        return self._understood(speech, situation, quick=True)

    def check(self, speech: Samples, situation: Situation, draft: Understanding) -> Understanding:
        situation = situation if draft.extends else replace(situation, earlier=None)
        return self._understood(speech, situation, quick=False)

    def _understood(self, speech: Samples, situation: Situation, *, quick: bool) -> Understanding:
        runtime, extends = self._runtime, situation.earlier is not None
        if situation.earlier is not None:
            speech = np.concatenate([situation.earlier, speech])
        hints = ["Sayso"] * (situation.mode == "asleep")
        if situation.mode != "dictation":
            hints += hints_for(runtime.state(self._session_id), runtime.workspace)
        heard = self._heard(speech, hints, quick=quick)
        return self._judged(replace(heard, extends=extends), situation)

    def _heard(self, speech: Samples, hints: list[str], *, quick: bool) -> Understanding:
        engines, job = self._runtime.engines, Job("", "")
        engine = engines.recogniser
        if quick and engines.quick_recogniser and engines.quick_recogniser.state == "ready":
            engine = engines.quick_recogniser
        transcript = hear(speech, engine.get(job), self._runtime.settings.languages, hints, job)
        return Understanding(transcript, speech, False, job, is_final=engine is engines.recogniser)

    def _judged(self, heard: Understanding, situation: Situation) -> Understanding:
        wait, is_certain = self._silence_and_certainty(heard, situation)
        # Whoever selected a service wants its words, not those of a smaller model.
        is_certain &= self._runtime.settings.stt[0] == "local" or not heard.transcript.text
        return replace(heard, silence_needed=wait, is_final=heard.is_final or is_certain)

    def _silence_and_certainty(
        self, heard: Understanding, situation: Situation
    ) -> tuple[float, bool]:
        runtime, text, words = self._runtime, heard.transcript.text, heard.transcript.words
        weakest = min((word.probability for word in words), default=0)
        if not text:
            return 0, True
        if situation.mode == "dictation":
            return DOUBTFUL_PAUSE_SECONDS, False
        if verdict(text) or phrase(text):
            wait = PAUSE_AFTER_YES_SECONDS if verdict(text) == "yes" else 0
            return wait, weakest >= CERTAIN_WORD_FROM
        if (name := dictation.asked_for(text)) is not None:
            return 0 if name else LONGEST_PAUSE_SECONDS, False
        names = names_in(runtime.workspace.listings)
        reading = fast_reading(text, names, runtime.engines, heard.job)
        is_an_answer = bool(runtime.state(self._session_id).question)
        wait = self._detector.silence_needed(Pause(heard.speech, text, reading, is_an_answer))
        if not situation.confirm and _changes_files(reading):
            wait = LONGEST_PAUSE_SECONDS  # once it is committed, it cannot be extended
        return wait, reading.confidence >= CERTAIN_PLAN_FROM and _is_clearly_heard(heard, reading)


def _changes_files(reading: Reading) -> bool:
    actions = (registry().get(step.intent) for step in reading.steps)
    return not reading.sure or any(not action or action.effect != "read" for action in actions)


def _is_clearly_heard(heard: Understanding, reading: Reading) -> bool:
    values = (value for step in reading.steps for value in step.parameters.values())
    copied = " ".join(value for value in values if isinstance(value, str))
    return all(
        word.probability
        >= (CERTAIN_FREE_WORD_FROM if word.text.strip(" .,") in copied else CERTAIN_WORD_FROM)
        for word in heard.transcript.words
    )
