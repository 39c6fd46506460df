import json
import socket

import httpx
import pytest
from fake_gateway import TOKEN, eventually
from sayso_satellite import diagnostics, page_server, settings

from tests.knowledge.test_handoff import webhook  # noqa: F401


@pytest.fixture
def file(tmp_path):
    return tmp_path / "config" / "settings.json"


@pytest.fixture
def page(satellite, file):
    with (
        page_server.serving(diagnostics.Diagnostics(satellite, file), 0) as address,
        httpx.Client(base_url=address, trust_env=False) as client,
    ):
        yield client


def test_it_shows_the_state_and_neither_the_token_nor_any_words(page, room):
    room.say(1000)
    replies = [
        page.get(route).text for route in ("/", "/api/state", "/api/settings", "/api/gateway")
    ]
    assert json.loads(replies[1])["state"] == "READY" and "transcript.final" in replies[1]
    assert not any(TOKEN in text or "hello" in text for text in replies)


@pytest.mark.parametrize(
    "headers", [{"Host": "evil.example"}, {"Origin": "http://localhost:1"}, {"Origin": "null"}]
)
def test_other_sites_are_refused(page, headers):
    assert page.post("/api/restart", headers=headers).status_code == 403


def test_settings_are_saved_privately_and_a_restart_applies_them(page, satellite, gateway, file):
    assert page.post("/api/settings", json={"screen_tap": True}).json()["needs_restart"]
    assert (file.stat().st_mode & 0o777, list(file.parent.iterdir())) == (0o600, [file])
    assert settings.load(file).token == TOKEN and not satellite.settings.screen_tap
    page.post("/api/restart")
    eventually(lambda: gateway.connections == 2)
    assert satellite.settings.screen_tap


@pytest.mark.parametrize(
    "bad",
    [
        {"silence_ms": 5},
        {"gateway": "ftp://a"},
        {"gateway": "http://me:secret@a"},
        {"token": "secret\n"},
        {"colour": 1},
        {"certificate": "no.pem"},
    ],
)
def test_a_bad_setting_is_named_and_not_saved(page, file, bad):
    reply = page.post("/api/settings", json=bad)
    assert reply.status_code == 422 and next(iter(bad)) in reply.text
    assert "secret" not in reply.text and not file.exists()


def test_the_token_does_not_follow_to_another_server(page):
    assert not page.post("/api/settings", json={"gateway": "http://127.0.0.1:1"}).json()[
        "has_token"
    ]


def test_pairing_is_left_to_the_daemon(page, webhook, monkeypatch, file):  # noqa: F811
    monkeypatch.setenv("WATCHER_RUNTIME_CONTROL_PORT", str(webhook.server_port))
    assert page.post("/api/pair", json={"code": "12"}).status_code == 422
    assert page.post("/api/pair", json={"code": "123456"}).json() == {"pairing": True}
    assert webhook.posted == [{"pairing_code": "123456", "target_mode": "python_sdk"}]
    assert not file.exists()


def test_a_busy_port_leaves_the_voice_working(satellite, room, file):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        page_server.serving(
            diagnostics.Diagnostics(satellite, file), taken.getsockname()[1]
        ) as address,
    ):
        room.say(1000)
    assert not address and room.played
