import time
from collections import deque
from contextlib import contextmanager

import pytest
from fake_gateway import QUIET, TOKEN, eventually, gateway_on_loopback, running, tone
from sayso_satellite import turns
from sayso_satellite.device import Device
from sayso_satellite.settings import Settings


class Room(Device):
    """Sound that is not taken while the microphone is open is lost, as in a real room."""

    def __init__(self):
        self.sound, self.played, self.states, self.pressed = deque(), [], [], []
        self.is_recording = self.is_broken = self.holds_playback = False

    @contextmanager
    def microphone(self):
        def read(_seconds):
            if self.is_broken:
                raise OSError("The microphone is unplugged.")
            return self.sound.popleft() if self.sound else time.sleep(0.001) or QUIET

        self.is_recording = True
        try:
            yield read
        finally:
            self.sound.clear()
            self.is_recording = False

    @contextmanager
    def playing(self, pcm):
        assert not self.is_recording
        self.played.append(pcm)
        yield lambda _seconds: time.sleep(0.001) or not self.holds_playback

    def touches(self):
        return [self.pressed.pop()] if self.pressed else []

    def show(self, state):
        self.states.append(state)

    def publish(self, event):
        raise RuntimeError("A desktop that fails changes nothing.")

    def say(self, level):
        """Speaks once it is ready, and returns when it is ready again."""
        eventually(lambda: self.states[-1:] == ["READY"])
        self.states.clear()
        self.sound.extend([tone(level)] * 3)
        eventually(
            lambda: (
                self.states[-1:] == ["READY"] or (self.holds_playback and "SPEAKING" in self.states)
            )
        )


@pytest.fixture
def gateway():
    with gateway_on_loopback() as gateway:
        yield gateway


@pytest.fixture
def room():
    return Room()


@pytest.fixture
def satellite(gateway, room, monkeypatch):
    monkeypatch.setattr(turns, "FIRST_RETRY_SECONDS", 0.002)
    settings = Settings(gateway=gateway.url, token=TOKEN, silence_ms=200)
    with running(turns.Satellite(room, settings)) as satellite:
        eventually(lambda: satellite.status.state == "READY")
        yield satellite
