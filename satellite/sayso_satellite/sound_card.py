"""The computer's own microphone and speaker. Enter interrupts a reply."""

import io
import queue
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import sounddevice

from sayso_satellite.device import (
    INPUT_RATE,
    OUTPUT_RATE,
    Device,
    Event,
    IsOver,
    Read,
    State,
    Touch,
)

_BLOCK_SAMPLES = 60 * INPUT_RATE // 1000
_MOST_BLOCKS = 50
_SPEAKERS = {"transcript.final": "You", "response.text": "Sayso"}


@contextmanager
def _named(part: str) -> Iterator[None]:
    try:
        yield
    except sounddevice.PortAudioError as error:
        raise OSError(f"The {part} cannot be used ({error}). --{part} names another.") from error


class SoundCard(Device):
    def __init__(self, microphone: str | None, speaker: str | None) -> None:
        """Each is part of a device's name; None is the system's default."""
        self._names = microphone, speaker
        self._keys: deque[Touch] = deque(maxlen=1)
        threading.Thread(target=self._watch_keys, daemon=True).start()

    @contextmanager
    def microphone(self) -> Iterator[Read]:
        blocks: queue.Queue[bytes] = queue.Queue(_MOST_BLOCKS)

        def take(block: Any, *_: object) -> None:
            with suppress(queue.Full):
                blocks.put_nowait(bytes(block))

        def read(seconds: float) -> bytes:
            with suppress(queue.Empty):
                return blocks.get(timeout=seconds)
            return b""

        with (
            _named("microphone"),
            sounddevice.RawInputStream(
                INPUT_RATE, _BLOCK_SAMPLES, self._names[0], 1, "int16", callback=take
            ),
        ):
            yield read

    @contextmanager
    def playing(self, pcm: bytes) -> Iterator[IsOver]:
        rest, over = io.BytesIO(pcm), threading.Event()

        def give(block: Any, *_: object) -> None:
            part = rest.read(len(block))
            block[:] = part.ljust(len(block), b"\0")
            if not part:
                raise sounddevice.CallbackStop

        options = {"channels": 1, "dtype": "int16", "callback": give, "finished_callback": over.set}
        with (
            _named("speaker"),
            closing(
                sounddevice.RawOutputStream(OUTPUT_RATE, device=self._names[1], **options)
            ) as stream,
        ):
            stream.start()
            yield over.wait

    def touches(self) -> list[Touch]:
        return [self._keys.pop()] if self._keys else []

    def show(self, state: State) -> None:
        if state == "READY":
            print("Ready.", flush=True)

    def publish(self, event: Event) -> None:
        if speaker := _SPEAKERS.get(event["type"]):
            # Control characters from a file or a model must not drive the terminal.
            print(f"{speaker}: {''.join(filter(str.isprintable, event['text']))}", flush=True)

    def _watch_keys(self) -> None:
        with suppress(OSError, ValueError):
            for _ in sys.stdin or ():
                self._keys.append("key")


@contextmanager
def opened(microphone: str | None, speaker: str | None) -> Iterator[Device]:
    yield SoundCard(microphone, speaker)
