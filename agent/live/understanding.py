"""Works out what speech says and whether it is finished, without acting on any of it."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from agent.audio.decoding import SAMPLE_RATE, Samples
from agent.intent.answers import verdict
from agent.intent.planner import fast_reading
from agent.intent.reading import Reading
from agent.jobs import Job
from agent.live import dictation
from agent.live.phrases import after_wake_words, phrase
from agent.realtime.exchange import Exchange
from agent.results import Transcript
from agent.runtime import Runtime
from agent.stt.hearing import hear
from agent.stt.protocol import Recogniser
from agent.turn_end.protocol import LONGEST_PAUSE_SECONDS, Ending, Pause, TurnDetector, after
from executors.actions import registry

Mode = Literal["commands", "dictation", "asleep"]

# "Yes, but…" has a pause in it, and must not approve.
PAUSE_AFTER_YES_SECONDS = 0.35
DOUBTFUL_PAUSE_SECONDS = 0.6
# Cutting a speaker off is worse than keeping them waiting, so even odds are not enough.
REPLIES_FROM = 0.7

_LONGEST_PHRASE_SAMPLES = int(2.5 * SAMPLE_RATE)
_WAKE_SAMPLES = 5 * SAMPLE_RATE


@dataclass(frozen=True)
class Situation:
    mode: Mode
    confirm: bool
    earlier: Samples | None = None
    """The speech of a turn that ended a moment ago, which this may be the rest of."""
    job: Job = field(default_factory=lambda: Job("", ""))
    """Is cancelled once the speaker has gone on."""


@dataclass(frozen=True)
class Understanding:
    transcript: Transcript
    speech: Samples
    extends: bool
    job: Job
    """Holds the timings and the backends."""
    ending: Ending = after(0)  # noqa: RUF009
    is_final: bool = True
    """False while the selected recogniser has yet to hear it."""

    def is_over_after(self, silence_seconds: float) -> bool:
        return (
            silence_seconds >= LONGEST_PAUSE_SECONDS or self.ending(silence_seconds) > REPLIES_FROM
        )


class Understander:
    """The quick recogniser hears what is not worth the selected one's time, or a service's bill."""

    def __init__(self, runtime: Runtime, session_id: str, detector: TurnDetector | None) -> None:
        """Without a detector, all speech that it is given is a whole turn."""
        self._exchange: Exchange | None = None
        self._runtime = runtime
        self._session_id = session_id
        self._detector = detector

    def glimpse(self, speech: Samples, situation: Situation) -> Understanding:
        """The words so far, of speech that goes on."""
        extends = situation.earlier is not None
        heard = self._heard(_joined(speech, situation), [], situation.job, quick=True)
        return replace(heard, extends=extends, is_final=False)

    def draft(self, speech: Samples, situation: Situation) -> Understanding:
        """What a pause may be the end of."""
        if situation.mode == "asleep":
            heard = self._heard(speech[:_WAKE_SAMPLES], ["Sayso"], situation.job, quick=True)
            # What follows the wake words is a command like any other.
            is_final = not after_wake_words(heard.transcript.text)
            return replace(heard, ending=after(DOUBTFUL_PAUSE_SECONDS), is_final=is_final)
        if situation.earlier is not None and len(speech) < _LONGEST_PHRASE_SAMPLES:
            alone = self._heard(speech, [], Job("", ""), quick=True).transcript.text
            if not alone or phrase(alone) or verdict(alone):
                situation = replace(situation, earlier=None)
        settings = self._runtime.settings
        is_remote = settings.stt[0] != "local" or settings.realtime != "off"
        return self._understood(speech, situation, quick=is_remote and bool(self._detector))

    def take_exchange(self) -> Exchange | None:
        """The realtime service's exchange for the latest speech. Whoever takes it closes it."""
        exchange, self._exchange = self._exchange, None
        return exchange

    def close(self) -> None:
        if exchange := self.take_exchange():
            exchange.close()

    def check(self, speech: Samples, situation: Situation, draft: Understanding) -> Understanding:
        situation = situation if draft.extends else replace(situation, earlier=None)
        return self._understood(speech, situation, quick=False)

    def _understood(self, speech: Samples, situation: Situation, *, quick: bool) -> Understanding:
        runtime, hints = self._runtime, ["Sayso"] * (situation.mode == "asleep")
        if situation.mode != "dictation":
            hints += runtime.services.hints(runtime.state(self._session_id))
        heard = self._heard(_joined(speech, situation), hints, situation.job, quick=quick)
        ending = self._ending(heard, situation)
        return replace(heard, extends=situation.earlier is not None, ending=ending)

    def _heard(self, speech: Samples, hints: list[str], job: Job, *, quick: bool) -> Understanding:
        engines = self._runtime.engines
        engine = engines.recogniser
        if quick and engines.quick_recogniser and engines.quick_recogniser.state != "failed":
            engine = engines.quick_recogniser
        settings, is_final = self._runtime.settings, engine is engines.recogniser
        recogniser: Recogniser
        if not quick and settings.realtime != "off":
            self.close()
            recogniser = self._exchange = Exchange(settings)
        else:
            recogniser = engine.get(job)
        transcript = hear(speech, recogniser, settings.languages, hints, job)
        return Understanding(transcript, speech, False, job, is_final=is_final)

    def _ending(self, heard: Understanding, situation: Situation) -> Ending:
        runtime, text = self._runtime, heard.transcript.text
        if not self._detector:
            return after(0)
        if situation.mode == "dictation":
            return after(DOUBTFUL_PAUSE_SECONDS)
        if not text or verdict(text) or phrase(text):
            return after(PAUSE_AFTER_YES_SECONDS if verdict(text) == "yes" else 0)
        if (name := dictation.asked_for(text)) is not None:
            return after(0 if name else LONGEST_PAUSE_SECONDS)
        reading = fast_reading(text, runtime.services.names(), runtime.engines, heard.job)
        if not situation.confirm and _changes_files(reading):
            return after(LONGEST_PAUSE_SECONDS)  # once it is committed, it cannot be extended
        is_an_answer = bool(runtime.state(self._session_id).question)
        return self._detector.judge(Pause(heard.speech, text, reading, is_an_answer))


def _joined(speech: Samples, situation: Situation) -> Samples:
    return speech if situation.earlier is None else np.concatenate([situation.earlier, speech])


def _changes_files(reading: Reading) -> bool:
    actions = (registry().get(step.intent) for step in reading.steps)
    return not reading.sure or any(not action or action.effect != "read" for action in actions)
