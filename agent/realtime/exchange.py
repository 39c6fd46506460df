"""One utterance with a realtime service, which transcribes it and, if it is chat, answers it aloud.

It has a connection of its own, so the service never keeps a file command in its context. To the
pipeline it is a recogniser and then a text model.
"""

import base64
import json
import threading
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing, suppress
from typing import Any
from urllib.parse import urlencode

import numpy as np
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from agent.audio.decoding import SAMPLE_RATE, Samples, resampled
from agent.backends.faults import BackendFailed, BrokenOff
from agent.backends.service import CONNECT_SECONDS, Service
from agent.jobs import Job
from agent.llm.requests import PROVIDER_CONTEXT_TOKENS
from agent.realtime.dialects import DIALECTS
from agent.results import BackendUse, Role, Transcript
from agent.settings import Settings
from agent.tts.protocol import VOICE_RATE
from executors.errors import CutOff
from executors.text_model import Prompt, Watch

MOST_REPLY_SECONDS = 180
_APPENDED_BYTES = 32_000
_TRANSCRIPTION = "conversation.item.input_audio_transcription"

Event = dict[str, Any]


class Exchange:
    max_seconds = 120.0
    context_tokens = PROVIDER_CONTEXT_TOKENS
    capable = True

    def __init__(self, settings: Settings) -> None:
        self.said = ""
        self.audio: Samples = np.zeros(0, np.int16)
        """Of `said`. Both are set only once the answer is whole, so it can be checked first."""
        self._settings = settings
        self._service = Service.named(settings.realtime, settings)
        self._dialect = DIALECTS[settings.realtime]
        self._model: str = getattr(settings, f"{settings.realtime}_realtime_model")
        self._socket: ClientConnection | None = None
        self._session: Event = {}
        self._is_closed = False
        self._open = ExitStack()

    def recognise(
        self, speech: Samples, languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript:
        def transcribe() -> Transcript:
            self._socket = self._open.enter_context(self._connect())
            if self._is_closed:
                self.close()
            self._session = self._dialect.session(self._settings, hints)
            self._send("session.update", session=self._session)
            pcm = resampled(speech, SAMPLE_RATE, self._dialect.input_rate).tobytes()
            for at in range(0, len(pcm), _APPENDED_BYTES):
                self._send(
                    "input_audio_buffer.append",
                    audio=base64.b64encode(pcm[at : at + _APPENDED_BYTES]).decode(),
                )
            self._send("input_audio_buffer.commit")
            done = next(it for it in self._events() if it["type"] == f"{_TRANSCRIPTION}.completed")
            return Transcript(text=done["transcript"].strip())

        self._service.require_key()
        job.backends.append(self.use("stt"))
        return self._service.call(transcribe, job.stop_if_cancelled)

    def write(self, prompt: Prompt, watch: Watch) -> str:
        text, pcm = "", bytearray()
        with closing(self._service.follow(self._answer(prompt))) as events:
            try:
                for event in events:
                    kind = event["type"] if event else ""
                    if event and kind == "response.done":
                        return self._finished(event["response"].get("status"), text, pcm)
                    if event and kind == self._dialect.words_event:
                        text += event["delta"]
                    elif event and kind == self._dialect.audio_event:
                        pcm += base64.b64decode(event["delta"])
                    if len(pcm) > 2 * VOICE_RATE * MOST_REPLY_SECONDS:
                        raise CutOff
                    if watch(text):
                        break
            finally:
                if not self.said:
                    with suppress(WebSocketException, OSError):
                        self._send("response.cancel")
        return text

    def use(self, role: Role) -> BackendUse:
        name, left_machine = f"{self._service.name} realtime", not self._service.on_this_machine
        return BackendUse(role=role, name=name, model=self._model, left_machine=left_machine)

    def close(self) -> None:
        """Nobody waits for the service's goodbye."""
        self._is_closed = True
        if self._socket:
            threading.Thread(target=self._open.close, daemon=True).start()

    def _connect(self) -> ClientConnection:
        service = self._service
        key = service.key.get_secret_value() if service.key else "none"
        return connect(
            f"ws{service.url[4:]}/realtime?{urlencode({'model': self._model})}",
            additional_headers={"Authorization": f"Bearer {key}"},
            proxy=None if service.on_this_machine else True,
            open_timeout=CONNECT_SECONDS,
            max_size=2**24,
        )

    def _answer(self, prompt: Prompt) -> Generator[Event]:
        """The service has the last message as sound. The talk before it goes in as text."""
        talk = "\n".join(f"{it['role']}: {it['content']}" for it in prompt.messages)
        instructions = (
            f"{prompt.system}\n\nThe conversation, whose last message you have heard:\n{talk}"
        )
        self._send("session.update", session=self._session | {"instructions": instructions})
        self._send("response.create")
        yield from self._events()

    def _finished(self, status: str | None, text: str, pcm: bytearray) -> str:
        if status == "incomplete":
            raise CutOff
        if status != "completed":
            raise BrokenOff
        self.said, self.audio = text.strip(), np.frombuffer(pcm, np.int16, len(pcm) // 2)
        return text

    def _events(self) -> Generator[Event]:
        assert self._socket
        for message in self._socket:
            event = json.loads(message)
            if event["type"] in ("error", f"{_TRANSCRIPTION}.failed"):
                raise ValueError(event["error"].get("message"))
            yield event
        raise BackendFailed("The realtime service hung up.")

    def _send(self, kind: str, **fields: object) -> None:
        assert self._socket
        self._socket.send(json.dumps({"type": kind, **fields}))
