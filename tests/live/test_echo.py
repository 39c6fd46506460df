"""Real speech and the real VAD, with a reply that comes back through the microphone."""

import io

import numpy as np
import pytest

from agent.audio.decoding import SAMPLE_RATE, decode, resampled
from agent.audio.vad import FRAME_SAMPLES, FRAME_SECONDS, SpeechScorer
from agent.live.echo import EchoGuard
from agent.live.playout import Playout
from agent.live.utterances import Utterances
from agent.tts.protocol import VOICE_RATE
from tests.speech import spoken

QUESTION = "Create the folder called reports, and move twelve files into it?"


def starts(microphone, reply):
    guard, playout = EchoGuard(), Playout()
    utterances = Utterances(SpeechScorer().feed, guard)
    playout.add(QUESTION, resampled(reply, SAMPLE_RATE, VOICE_RATE))
    noisy = microphone + np.random.default_rng(0).normal(0, 15, len(microphone))
    found = []
    for number in range(len(noisy) // FRAME_SAMPLES):
        now = number * FRAME_SECONDS
        for chunk in playout.due(now):
            guard.played(chunk, now)
        frame = noisy[number * FRAME_SAMPLES :][:FRAME_SAMPLES].clip(-32768, 32767)
        found += [now for _ in utterances.hear(frame.astype(np.int16).tobytes(), now)]
    return found


def echo_of(reply, delay_seconds, *, reverberant=False):
    late = 0.18 * np.pad(reply, (int(delay_seconds * SAMPLE_RATE), SAMPLE_RATE))
    room = np.random.default_rng(1).normal(size=4000) * np.exp(-np.arange(4000) / 600)
    room = np.concatenate([[1], 0.3 * room / np.linalg.norm(room)])
    return np.convolve(late, room)[: len(late)] if reverberant else late


@pytest.fixture(scope="module")
def reply():
    return decode(io.BytesIO(spoken(QUESTION)))


@pytest.mark.parametrize("reverberant", [False, True])
@pytest.mark.parametrize("delay", [0.02, 0.12, 0.5])
def test_an_echo_is_not_speech(reply, delay, reverberant):
    microphone = echo_of(reply, delay, reverberant=reverberant)
    assert starts(microphone, reply) == []
    assert starts(microphone, np.zeros_like(reply))


def test_speech_over_an_echo_is_noticed_at_once(reply):
    microphone, speech = echo_of(reply, 0.12), decode(io.BytesIO(spoken("No, don't do that.")))
    speech = speech[np.flatnonzero(np.abs(speech) > 1000)[0] :]
    microphone[SAMPLE_RATE : SAMPLE_RATE + len(speech)] += speech
    assert 0.95 < starts(microphone, reply)[0] < 1.2
