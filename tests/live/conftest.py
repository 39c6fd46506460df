"""A conversation on a virtual clock. Each word is a constant level, which stands for its sound."""

import threading
from concurrent.futures import Executor, Future
from itertools import groupby

import numpy as np
import pytest

from agent.audio.vad import FRAME_SAMPLES, FRAME_SECONDS
from agent.live.conversation import Conversation
from agent.results import Transcript, TurnResult, Word
from agent.tts.protocol import VOICE_RATE
from executors.errors import SaysoError
from tests.fakes import loaded

WORD_FRAMES = 8
SPOKEN_WORD_SECONDS = 0.4
COUGH = "*cough*"


class Ear:
    max_seconds = 1000

    def __init__(self, words):
        self.words = words
        self.mishears = {}
        self.fault = None
        self.calls = 0

    def recognise(self, speech, languages, hints, job):
        self.calls += 1
        if self.fault:
            raise self.fault
        said = [self.words[level - 1] for level, _ in groupby(speech[::FRAME_SAMPLES]) if level]
        heard = [self.mishears.get(word, (word, 0.99)) for word in said if word != COUGH]
        words = [Word(text=f" {text}", probability=odds) for text, odds in heard]
        return Transcript(text=" ".join(text for text, _ in heard), language="en", words=words)


class EnglishVoice:
    def speak(self, sentence, language):
        if language != "en":
            raise SaysoError(f"There is no voice for {language}.")
        return np.zeros(int(len(sentence.split()) * SPOKEN_WORD_SECONDS * VOICE_RATE), np.int16)


class Background(Executor):
    """Each piece of work takes a tenth of a virtual second."""

    def __init__(self):
        self.now, self.queued = 0, []

    def submit(self, work, *arguments):
        self.queued.append((self.now + 0.1, future := Future(), work, arguments))
        return future

    def advance(self, now):
        self.now = now
        while self.queued and self.queued[0][0] <= now:
            _, future, work, arguments = self.queued.pop(0)
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(*arguments))
                except SaysoError as error:
                    future.set_exception(error)


class Call:
    def __init__(self, user):
        self.user, self.now, self.events, self.words = user, 0, [], []
        self.model_is_stalled = threading.Event()
        self.background = Background()
        self.ear, self.quick_ear = Ear(self.words), Ear(self.words)
        engines = user.runtime.engines
        engines.recogniser = loaded("recogniser", self.ear)
        engines.quick_recogniser = loaded("quick recogniser", self.quick_ear)
        engines.voice = loaded("voice", EnglishVoice())
        self.connect()

    def connect(self):
        def score(samples):
            return (samples[::FRAME_SAMPLES] > 0).astype(np.float32)

        user = self.user
        self.conversation = Conversation(user.runtime, user.session_id, self.background, score)
        self.conversation.rejoin()

    def say(self, text, then=0):
        for word in text.split():
            self.words.append(word)
            for _ in range(WORD_FRAMES):
                self._tick(len(self.words))
        self.wait(then)

    def wait(self, seconds, *, streaming=True):
        for _ in range(round(seconds / FRAME_SECONDS)):
            self._tick(0 if streaming else None)

    def wait_for(self, kind):
        count, deadline = len(self.of(kind)), self.now + 60
        while len(self.of(kind)) == count:
            assert self.now < deadline, f"no {kind} came"
            self._tick(0)

    def ask(self, text):
        """Says it, and hears the whole reply."""
        self.say(text)
        self.wait_for("response.done")
        self.wait(1)

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    @property
    def said(self):
        return [event["text"] for event in self.of("response.text")]

    @property
    def result(self):
        return TurnResult(**self.of("turn.result")[-1]["result"])

    @property
    def history(self):
        return [turn.result for turn in reversed(self.user.runtime.history.turns())]

    def _tick(self, level):
        self.now += FRAME_SECONDS
        self.background.advance(self.now)
        if level is not None:
            self.conversation.hear(np.full(FRAME_SAMPLES, level, np.int16).tobytes(), self.now)
        self.conversation.advance(self.now)
        # Turns run on real threads, and take no virtual time unless their model is stalled.
        if job := self.user.runtime.latest_job(self.user.session_id):
            for _ in job.follow(0.005):
                if self.model_is_stalled.is_set() and not job.cancelled:
                    break
        while self.conversation.outbox:
            item = self.conversation.outbox.popleft()
            event = {"type": "audio"} if isinstance(item, bytes) else item
            self.events.append(event | {"at": self.now})


@pytest.fixture
def call(user, monkeypatch):
    monkeypatch.setattr("agent.stt.hearing.speech_pieces", lambda samples, _: [samples])
    user.runtime.engines.tagger.get()
    user.runtime.engines.wording.get()
    call = Call(user)
    yield call
    call.conversation.interrupt()
    call.conversation.close(call.now)
    call.wait(1, streaming=False)
    job = user.runtime.latest_job(user.session_id)
    assert call.conversation.state == "CLOSED"
    assert not call.conversation.is_busy and not call.background.queued
    assert not job or job.finished


@pytest.fixture
def endless_chat(call, model):
    """The model writes two sentences, and then goes on until it is stopped."""

    def write(prompt, watch):
        model.prompts.append(prompt)
        if len(model.prompts) > 1:
            return "Very well."
        try:
            while True:
                watch("Air scatters blue light most. Red light passes straight through. And")
                call.model_is_stalled.set()
                threading.Event().wait(0.002)
        finally:
            call.model_is_stalled.clear()

    model.write = write
    call.say("Why is the sky blue?")
    call.wait_for("audio")
