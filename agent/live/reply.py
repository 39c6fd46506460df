"""One cancellable reply: its turn, the sentences that come of it, and their audio."""

import uuid
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from itertools import groupby

from agent.audio.decoding import Samples
from agent.jobs import Job
from agent.live.playout import Playout
from agent.loading import Loading
from agent.realtime.exchange import Exchange
from agent.results import Playback, TurnResult
from agent.tts import wording
from agent.tts.protocol import Voice
from agent.tts.sentences import Sentences
from executors.errors import SaysoError

MOST_SECONDS_AHEAD = 10


class Reply:
    def __init__(
        self,
        source: Job | Sequence[str],
        language: str,
        voice: Loading[Voice] | None,
        background: Executor,
        playout: Playout,
        exchange: Exchange | None,
    ) -> None:
        """`source` is a running turn, or sentences that belong to none."""
        self.id = uuid.uuid4().hex
        self.job = source if isinstance(source, Job) else None
        self.language = language
        self.playout = playout
        self._exchange = exchange
        self.said = ""
        self.voice_fault = ""
        self._voice = voice
        self._background = background
        self._sentences = Sentences(language)
        self._unspoken = deque([] if isinstance(source, Job) else source)
        self._has_all_text = not self.job
        self._synthesis: Future[None] | None = None
        self._parts: deque[Samples] = deque()
        self._voicing = Job("", "")
        self._marks_ms: dict[str, float] = {}
        self._was_interrupted = False

    def advance(self, now: float) -> Iterator[str | Samples]:
        """Each sentence as it is ready, and the audio that is due."""
        if self.job and not self._has_all_text:
            self._has_all_text = self.job.finished
            self._take_text(self.job.result)
            if self._unspoken:
                self._mark("first_text")
        yield from self._synthesised()
        for chunk in self.playout.due(now):
            self._mark("queued")
            yield chunk

    @property
    def has_begun(self) -> bool:
        """Its first audio is out, or it is all text and that is out."""
        return bool(self.playout.chunks_sent) or self.is_all_sent

    @property
    def is_all_sent(self) -> bool:
        return self._has_all_text and not (self._unspoken or self.playout.unsent)

    @property
    def is_over(self) -> bool:
        return self._has_all_text and not self._unspoken and self.playout.seconds_left <= 0

    def cancel(self, *, turn: bool) -> list[str]:
        """Stops the voice, with `turn` its turn too, and gives the sentences that went unheard."""
        self._was_interrupted = not self.is_over
        self._voicing.cancel()
        if turn and self.job:
            self.job.cancel()
        if self._synthesis:
            self._synthesis.cancel()
        unheard = [*self.playout.divided()[1], *self._unspoken] if self._has_all_text else []
        return [sentence for sentence, _ in groupby(unheard)]

    def playback(self) -> Playback:
        marks = dict(self._marks_ms)
        first_text, latency = marks.pop("first_text", 0), {}
        if "first_audio" in marks:
            latency["tts_first_chunk_ms"] = round(marks["first_audio"] - first_text, 1)
        return Playback(
            text=" ".join(self.playout.divided()[0]),
            interrupted=self._was_interrupted,
            chunks=self.playout.chunks_sent
            + len(self.playout.unsent) * (not self._was_interrupted),
            backends=list(self._voicing.backends),
            latency_ms=latency,
            marks_ms=marks,
        )

    def _take_text(self, result: TurnResult) -> None:
        """A realtime service's own voice is played only if its words have become the answer."""
        exchange, is_whole = self._exchange, self._has_all_text
        if exchange and is_whole and len(exchange.audio) and exchange.said == result.answer_text:
            self._voicing.backends.append(exchange.use("tts"))
            self._unspoken.append(exchange.said)
        elif is_whole or not exchange:
            text = wording.in_the_end(result) if is_whole else wording.so_far(result)
            self._unspoken += self._sentences.take(text, whole=is_whole)
            self._exchange = None if is_whole else exchange

    def _synthesised(self) -> Iterator[str]:
        while self._unspoken and (
            self.playout.is_waiting or self.playout.seconds_left < MOST_SECONDS_AHEAD
        ):
            sentence = self._unspoken[0]
            if not self._synthesis:
                is_first, self.said = not self.said, f"{self.said} {sentence}"
                if self._exchange:
                    self.playout.add(sentence, self._exchange.audio)
                    self._mark("first_audio")
                elif self._voice and not self.voice_fault:
                    self._synthesis = self._background.submit(self._speak, sentence, is_first)
                yield sentence
            if self._synthesis:
                while self._parts:
                    self.playout.add(sentence, self._parts.popleft())
                    self._mark("first_audio")
                if not self._synthesis.done() or self._parts:
                    return
                synthesis, self._synthesis = self._synthesis, None
                try:
                    synthesis.result()
                except SaysoError as error:
                    self.voice_fault = str(error)
            self._unspoken.popleft()
            self.playout.end_sentence()

    def _speak(self, sentence: str, is_first: bool) -> None:
        assert self._voice
        voice, (verb, _, rest) = self._voice.get(self._voicing), sentence.partition(" ")
        opens = is_first and rest and verb in wording.OPENING_VERBS
        for words in [f"{verb},", rest] if opens else [sentence]:
            if len(samples := voice.speak(words, self.language)):
                self._parts.append(samples)

    def _mark(self, name: str) -> None:
        if self.job:
            self._marks_ms.setdefault(name, self.job.since_input_ms)
