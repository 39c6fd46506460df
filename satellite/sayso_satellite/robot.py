"""A WatcheRobot, through the channels that its daemon gives an application."""

import asyncio
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from watcherobot.application import ApplicationContext

from sayso_satellite.device import Device, Event, IsOver, Read, State, Touch

BEHAVIOURS: dict[State, str] = {
    "STARTING": "processing",
    "READY": "awake_idle",
    "LISTENING": "listening",
    "THINKING": "thinking",
    "SPEAKING": "speaking",
    "RECOVERING": "processing",
    "ERROR": "error",
}
_TOUCHES: dict[tuple[str, str], Touch] = {
    ("back_touch", "press"): "back",
    ("screen_touch", "tap"): "screen",
}
_MOST_UNSENT = 100


class Robot(Device):
    def __init__(self, context: ApplicationContext, loop: asyncio.AbstractEventLoop) -> None:
        self._context, self._robot, self._loop = context, context.robot, loop
        self._room = threading.Semaphore(_MOST_UNSENT)

    @property
    def is_stopping(self) -> bool:
        return bool(self._context.shutdown_requested)

    @contextmanager
    def microphone(self) -> Iterator[Read]:
        def read(seconds: float) -> bytes:
            with suppress(TimeoutError):
                return bytes(session.read(seconds).data)
            return b""

        with self._robot.microphone.open_pcm() as session:
            yield read

    @contextmanager
    def playing(self, pcm: bytes) -> Iterator[IsOver]:
        def is_over(seconds: float) -> bool:
            with suppress(TimeoutError):
                return bool(job.wait(seconds))
            return False

        job = self._robot.audio.play_pcm(pcm)
        try:
            yield is_over
        finally:
            job.cancel()

    def touches(self) -> list[Touch]:
        found = []
        with suppress(TimeoutError):
            while event := self._robot.inputs.wait(0):
                found.append(_TOUCHES.get((event.source, event.action)))
        return [touch for touch in found if touch]

    def show(self, state: State) -> None:
        self._robot.behavior.play(BEHAVIOURS[state])

    def publish(self, event: Event) -> None:
        """A desktop that does not read must not hold up the voice."""
        if self._room.acquire(blocking=False):
            sending = self._context.desktop.send(json.dumps(event, ensure_ascii=False))
            asyncio.run_coroutine_threadsafe(sending, self._loop).add_done_callback(
                lambda _: self._room.release()
            )


async def _discard_desktop_frames(context: ApplicationContext) -> None:
    """The SDK queues them without limit, and nothing in them may approve a change."""
    while True:
        with suppress(TimeoutError):
            await context.desktop.receive(timeout=1)


@contextmanager
def opened(context: ApplicationContext | None = None) -> Iterator[Device]:
    context, loop = context or ApplicationContext.from_environment(), asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="desktop", daemon=True).start()
    asyncio.run_coroutine_threadsafe(context.__aenter__(), loop).result()
    discarding = asyncio.run_coroutine_threadsafe(_discard_desktop_frames(context), loop)
    try:
        yield Robot(context, loop)
    finally:
        discarding.cancel()
        asyncio.run_coroutine_threadsafe(context.__aexit__(None, None, None), loop).result()
        loop.call_soon_threadsafe(loop.stop)
