"""Plays frames to a detector, cut into turns just as the live conversation cuts them."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from agent.audio.decoding import SAMPLE_RATE, Samples
from agent.audio.vad import FRAME_SECONDS, SpeechScorer
from agent.engines import Engines
from agent.intent.planner import fast_reading
from agent.jobs import Job, ms_since
from agent.live.echo import EchoGuard
from agent.live.utterances import Utterances
from agent.settings import Settings
from agent.stt.hearing import hear
from agent.turn_end.protocol import Ending, Pause, TurnDetector
from agent.turnlab.recording import Frame

# Only the end of a long turn says whether it is over.
MOST_HEARD_SAMPLES = 8 * SAMPLE_RATE

Understand = Callable[[Samples], Pause]


class Row(NamedTuple):
    time_ms: float
    score: float
    compute_ms: float


def with_words(settings: Settings, engines: Engines) -> Understand:
    """By the quick recogniser, which is always on this machine. Loading is not to be timed."""
    assert engines.quick_recogniser
    recogniser, job = engines.quick_recogniser.get(), Job("", "")
    engines.tagger.get()
    engines.wording.get()

    def understand(speech: Samples) -> Pause:
        text = hear(speech[-MOST_HEARD_SAMPLES:], recogniser, settings.languages, [], job).text
        return Pause(speech, text, fast_reading(text, {}, engines, job)) if text else Pause(speech)

    return understand


def scores(
    detector: TurnDetector, frames: Iterable[Frame], understand: Understand, from_ms: float = 0
) -> Iterator[Row]:
    """Scores before `from_ms` are not wanted, so pauses that end before it go unjudged."""
    detector.reset()
    utterances = Utterances(SpeechScorer().feed, EchoGuard())
    speech: Samples | None = None
    ending: Ending | None = None
    quiet_frames, ready_ms = 0, 0.0
    for time_ms, user, other in frames:
        started = time.perf_counter()
        for _ in utterances.hear(user.tobytes(), time_ms / 1000):
            while len(utterances.waiting) > 1:
                utterances.waiting.popleft()
        turn = utterances.waiting[-1] if utterances.waiting else None
        quiet_frames = quiet_frames + 1 if turn and turn.quiet_frames else 0
        if quiet_frames <= 1:
            speech = np.concatenate(turn.frames) if turn and quiet_frames else None
            ending, ready_ms = None, 0
        score = detector.hear(user, other)
        if time_ms < from_ms:
            continue
        if speech is not None and not ending:
            ending = detector.judge(understand(speech))
        ready_ms = max(ready_ms, time_ms + ms_since(started))
        if score is not None:
            score = ending(quiet_frames * FRAME_SECONDS) if ending else score
            yield Row(time_ms, round(score, 5), round(ready_ms - time_ms, 1))


def until(time_ms: float, frames: Iterable[Frame]) -> Iterator[Frame]:
    return takewhile(lambda frame: frame.time_ms <= time_ms, frames)
