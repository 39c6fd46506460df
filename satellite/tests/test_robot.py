"""The robot adapter on the real SDK. Only the daemon's transport is a stand-in."""

import json
import time
from concurrent.futures import Future
from itertools import count
from pathlib import Path

import av
import pytest
from fake_gateway import TOKEN, eventually, gateway_on_loopback, running
from watcherobot.application import ApplicationContext
from watcherobot.protocol import FRAME_AUDIO, BinaryFrame
from watcherobot.runtime.daemon.application.manifest import ApplicationManifest

from sayso_satellite import robot, turns
from sayso_satellite.settings import Settings

SQUARE_WAVE = (b"\x00\x20" * 20 + b"\x00\xe0" * 20) * 24


def done():
    (future := Future()).set_result(None)
    return future


class Transport:
    capabilities = ("audio.stream",)

    def __init__(self):
        self.commands, self.desktop, self.played = [], [], []
        self.ids, self.microphone, self.is_offline = count(1), None, False
        self.encoder = av.CodecContext.create("libopus", "w")
        self.encoder.sample_rate, self.encoder.layout, self.encoder.format = 16000, "mono", "s16"
        self.encoder.options = {"frame_duration": "60"}

    def set_callbacks(self, message, binary, _disconnect):
        self.message, self.binary = message, binary

    def set_desktop_callback(self, callback):
        self.from_desktop = callback

    def send_command(self, kind, data, timeout=None):
        if self.is_offline:
            raise TimeoutError("The robot is offline.")
        self.commands.append(data.get("behavior_id", kind))
        number = next(self.ids)
        if kind.startswith("ctrl.microphone"):
            self.microphone = number if kind.endswith("open") else None
        return {"data": {"operation_id": number, "session_id": number}}

    def send_audio_stream(self, pcm, stream_id):
        self.played.append((pcm, stream_id, self.microphone))
        return done()

    def send_desktop(self, frame):
        self.desktop.append(json.loads(frame))
        return done()

    start = close = add_message_listener = remove_message_listener = lambda *_: None

    def hear(self, pcm, times):
        for _ in range(times):
            frame = av.AudioFrame("s16", "mono", 960)
            frame.sample_rate = 16000
            frame.planes[0].update(pcm)
            for packet in self.encoder.encode(frame):
                self.binary(
                    BinaryFrame(FRAME_AUDIO, 0, self.microphone or 0, next(self.ids), bytes(packet))
                )
            time.sleep(0.003)

    def speak(self):
        eventually(lambda: self.microphone)
        self.hear(bytes(1920), 3)
        self.hear(SQUARE_WAVE, 5)
        self.hear(bytes(1920), 16)

    def touch(self, source, action):
        data = {
            "source": source,
            "action": action,
            "touch_id": 0,
            "x": 1,
            "y": 1,
            "timestamp_ms": 1,
        }
        self.message({"type": "evt.sdk.input", "data": data})

    def finish_playing(self):
        data = {"stream_id": self.played[-1][1], "reason": "complete"}
        self.message({"type": "evt.audio.buffer_status", "data": data})


@pytest.fixture
def gateway():
    with gateway_on_loopback() as gateway:
        yield gateway


@pytest.fixture
def transport():
    return Transport()


@pytest.fixture
def satellite(gateway, transport):
    with (
        robot.opened(ApplicationContext(app_id="local.sayso", transport=transport)) as device,
        running(turns.Satellite(device, Settings(gateway=gateway.url, token=TOKEN))) as satellite,
    ):
        yield satellite


def test_a_turn_shows_its_states_and_reaches_the_desktop(satellite, transport, gateway):
    eventually(lambda: transport.microphone)
    assert "awake_idle" not in transport.commands  # the microphone has yet to give sound
    transport.from_desktop('{"type": "confirm", "approve": true}')
    transport.speak()
    ((_, _, open_microphone),) = eventually(lambda: transport.played)
    transport.finish_playing()
    eventually(lambda: transport.microphone)
    gateway.tell("task.completed", task={"id": 1})
    eventually(lambda: transport.desktop[-1]["type"] == "task.completed")
    faces = [it for it in transport.commands if "." not in it]
    assert faces == ["awake_idle", "listening", "thinking", "speaking"]
    assert open_microphone is None and gateway.commits[0] > 4000
    assert {"type": "transcript.final", "text": "hello"} in transport.desktop
    assert gateway.controls == ["input.commit"]


def test_only_a_back_press_during_playback_interrupts(satellite, transport, gateway):
    transport.touch("back_touch", "press")
    transport.speak()
    eventually(lambda: transport.played)
    transport.touch("screen_touch", "tap")
    transport.touch("back_touch", "release")
    time.sleep(0.3)
    assert "ctrl.audio.stop" not in transport.commands
    transport.touch("back_touch", "press")
    eventually(lambda: "ctrl.audio.stop" in transport.commands)
    eventually(lambda: gateway.controls == ["input.commit", "interrupt"])


def test_it_recovers_when_the_robot_comes_back(satellite, transport, monkeypatch):
    monkeypatch.setattr(turns, "MICROPHONE_STALL_SECONDS", 0.3)
    transport.is_offline = True
    eventually(lambda: satellite.status.state == "RECOVERING")
    transport.microphone, transport.is_offline = None, False
    monkeypatch.setattr(turns, "MICROPHONE_STALL_SECONDS", 5)
    transport.speak()
    eventually(lambda: transport.played)


def test_the_sdk_accepts_the_application(monkeypatch):
    assert (
        ApplicationManifest.load(Path(__file__).parents[1] / "watcherobot_app").app_id
        == "local.sayso"
    )
