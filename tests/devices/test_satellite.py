"""The satellite's turns, against a loopback server that misbehaves."""

import gc
import threading
import time
from random import Random

import pytest
from fake_gateway import QUIET, eventually, tone
from sayso_satellite import reply, status, turns

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("satellite")]
FAULTS = [
    "drop in the upload",
    "drop after the commit",
    "drop in the reply",
    "silence",
    "short audio",
    "discard",
]


def test_only_speech_and_its_pre_roll_are_uploaded(room, gateway):
    room.sound.extend([tone(50)] * 30 + [tone(900), QUIET])
    eventually(lambda: not room.sound)
    time.sleep(0.05)
    assert not gateway.uploads
    room.say(1000)
    before = gateway.uploads[0].index(tone(1000))
    assert before == 400 * 32 and gateway.controls == ["input.commit"]
    assert room.played == [tone(1000)]
    assert room.states == ["LISTENING", "THINKING", "SPEAKING", "READY"]


def test_500_turns_with_faults_leave_nothing_stuck_repeated_or_leaked(
    room, gateway, satellite, monkeypatch
):
    random = Random(0)
    faults = {
        1000 + turn: random.choice(FAULTS) if random.random() < 0.25 else None
        for turn in range(500)
    }
    gateway.fault, sizes = faults.get, []
    for level, fault in faults.items():
        monkeypatch.setattr(turns, "RESPONSE_WITHIN_SECONDS", 0.05 if fault == "silence" else 15)
        room.say(level)
        assert room.played == ([] if fault else [tone(level)]), fault
        room.played.clear()
        if level in (1249, 1499):
            gc.collect()
            modules = (str(getattr(type(it), "__module__", "")) for it in gc.get_objects())
            held = sum(it.startswith(("sayso_satellite", "websockets")) for it in modules)
            sizes.append((held, threading.active_count()))
    assert gateway.commits == [
        level for level, fault in faults.items() if fault != "drop in the upload"
    ]
    assert gateway.connections == 1 + sum(
        fault not in (None, "discard") for fault in faults.values()
    )
    assert sizes[1][0] - sizes[0][0] < 40 and sizes[1][1] - sizes[0][1] < 4
    assert len(satellite.status.trace) == status.TRACE_LENGTH


def test_a_timeout_is_named_and_stops_the_servers_turn(room, gateway, satellite, monkeypatch):
    monkeypatch.setattr(turns, "RESPONSE_WITHIN_SECONDS", 0.05)
    gateway.fault = lambda _: "silence"
    room.say(1000)
    assert "response.timeout" in [it["what"] for it in satellite.status.trace]
    assert gateway.controls == ["input.commit", "interrupt"] and "RECOVERING" in room.states


def test_a_key_interrupts_a_reply(room, gateway):
    room.holds_playback = True
    room.say(1000)
    eventually(lambda: room.played)
    room.pressed.append("key")
    eventually(lambda: gateway.controls == ["input.commit", "interrupt"] and room.is_recording)


def test_an_announcement_is_played_and_an_endless_one_is_cut(room, gateway, monkeypatch):
    monkeypatch.setattr(reply, "MOST_BYTES", 1000)
    gateway.answer(7)
    assert eventually(lambda: room.played) == [tone(7)[:1000]]


def test_a_lasting_fault_becomes_an_error_and_retries_slow_down(
    room, gateway, satellite, monkeypatch
):
    monkeypatch.setattr(status, "ERROR_AFTER_SECONDS", 0.6)
    room.is_broken = True
    eventually(lambda: room.states[-1] == "ERROR")
    assert room.states[-2] == "RECOVERING" and "unplugged" in satellite.status.fault
    assert gateway.connections < 12
    room.is_broken = False
    room.say(1000)
    assert room.played


def test_a_wrong_token_is_named(satellite):
    satellite.restart(satellite.settings.changed({"token": "wrong"}))
    eventually(lambda: "Check the token" in satellite.status.fault)
