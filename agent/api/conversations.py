"""Carries hands-free conversations over WebSockets, one for each session."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.types import Message
from starlette.websockets import WebSocket, WebSocketDisconnect

from agent.audio.decoding import SAMPLE_RATE
from agent.live.conversation import ABSENT_AFTER_SECONDS, Conversation
from agent.runtime import Runtime
from agent.tts.protocol import VOICE_RATE

MOST_CONVERSATIONS = 32
MOST_CONTROL_CHARACTERS = 4096
SLOW_READER_SECONDS = 10
REPLACED, TRY_LATER = 4001, 1013

_BUSY_TICK_SECONDS = 0.004
_IDLE_TICK_SECONDS = 1
_SLICE_BYTES = 2 * SAMPLE_RATE


class Signal(BaseModel):
    type: Literal["interrupt", "input.commit"]


class Update(BaseModel):
    type: Literal["session.update"]
    confirm: bool | None = None
    asleep: bool | None = None


_CONTROL: TypeAdapter[Signal | Update] = TypeAdapter(
    Annotated[Signal | Update, Field(discriminator="type")]
)


class Conversations:
    """Used on the event loop alone."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._open: dict[str, Conversation] = {}

    def of(self, session_id: str) -> Conversation | None:
        return self._open.get(session_id)

    async def serve(self, socket: WebSocket, session_id: str, *, push_to_talk: bool) -> None:
        await socket.accept()
        if earlier := self._open.pop(session_id, None):
            earlier.close(time.monotonic())
            self._runtime.devices.discard(session_id)
        if len(self._open) >= MOST_CONVERSATIONS:
            await socket.close(
                TRY_LATER, f"Sayso holds {MOST_CONVERSATIONS} conversations at most."
            )
            return
        background = ThreadPoolExecutor(3, "conversation")
        conversation = self._open[session_id] = Conversation(
            self._runtime, session_id, background, push_to_talk=push_to_talk
        )
        if push_to_talk:
            self._runtime.devices.add(session_id)
        ready = {"type": "session.ready", "input_rate": SAMPLE_RATE, "output_rate": VOICE_RATE}
        conversation.outbox.append(ready)
        conversation.rejoin()
        try:
            with suppress(WebSocketDisconnect, TimeoutError):
                await _Carrier(socket, conversation).run()
        finally:
            if self._open.get(session_id) is conversation:
                del self._open[session_id]
                self._runtime.devices.discard(session_id)
                conversation.close(time.monotonic())
            background.shutdown(wait=False, cancel_futures=True)


class _Carrier:
    def __init__(self, socket: WebSocket, conversation: Conversation) -> None:
        self._socket = socket
        self._conversation = conversation
        self._advanced_at = time.time()

    async def run(self) -> None:
        conversation = self._conversation
        receiving = asyncio.create_task(self._socket.receive())
        try:
            while await self._advance():
                tick = _BUSY_TICK_SECONDS if conversation.is_busy else _IDLE_TICK_SECONDS
                await asyncio.wait([receiving], timeout=tick)
                if receiving.done():
                    await self._take(receiving.result())
                    receiving = asyncio.create_task(self._socket.receive())
            await self._socket.close(REPLACED, "Another client has joined this session.")
        finally:
            receiving.cancel()

    async def _advance(self) -> bool:
        """False once the conversation is closed."""
        conversation = self._conversation
        # The monotonic clock stands still while the machine sleeps.
        if time.time() - self._advanced_at > ABSENT_AFTER_SECONDS / 2:
            conversation.rejoin()
        self._advanced_at = time.time()
        conversation.advance(time.monotonic())
        async with asyncio.timeout(SLOW_READER_SECONDS):
            while conversation.outbox:
                if isinstance(item := conversation.outbox.popleft(), bytes):
                    await self._socket.send_bytes(item)
                else:
                    await self._socket.send_text(json.dumps(item))
        return conversation.state != "CLOSED"

    async def _take(self, message: Message) -> None:
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        if (text := message.get("text")) is not None:
            self._obey(text)
        pcm = message.get("bytes") or b""
        for start in range(0, len(pcm), _SLICE_BYTES):
            # Not reading on holds a client that sends faster than speech can be recognised.
            while self._conversation.is_behind and await self._advance():
                await asyncio.sleep(_BUSY_TICK_SECONDS)
            if self._conversation.state == "CLOSED":
                return
            self._conversation.hear(pcm[start : start + _SLICE_BYTES], time.monotonic())
            await asyncio.sleep(0)

    def _obey(self, text: str) -> None:
        conversation = self._conversation
        try:
            control = _CONTROL.validate_json(text[:MOST_CONTROL_CHARACTERS])
        except ValidationError:
            message = "A control is JSON whose type is interrupt, input.commit or session.update."
            conversation.outbox.append({"type": "error", "message": message})
            return
        if isinstance(control, Update):
            if control.confirm is not None:
                conversation.confirm = control.confirm
            if control.asleep is not None:
                conversation.is_asleep = control.asleep
        elif control.type == "interrupt":
            conversation.interrupt()
        else:
            conversation.commit_input()
