"""The guard around a small app, in memory: the addresses here are only header values."""

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from agent.api.guard import Guard
from agent.settings import Settings

TOKEN = "correct horse 电池"
BEARER = {b"authorization": f"Bearer {TOKEN}".encode()}


async def greet(socket):
    await socket.accept()
    await socket.send_text("inside")
    await socket.close()


def guarded(url="http://127.0.0.1:8501", **settings):
    page = Route("/{path:path}", lambda _: PlainTextResponse("inside"), methods=["GET", "POST"])
    app = Starlette(routes=[WebSocketRoute("/socket", greet), page])
    return TestClient(Guard(app, Settings(**settings)), url)


def gets_in(client, headers=None):
    """Whether the page, the API and a socket let the client in. They must agree."""
    verdicts = {client.get(path, headers=headers).text == "inside" for path in ("/", "/api/x")}
    url = str(client.base_url.join("/socket")).replace("http", "ws", 1)
    try:
        with client.websocket_connect(url, headers=dict(headers or {})) as socket:
            verdicts.add(socket.receive_text() == "inside")
    except WebSocketDisconnect:
        verdicts.add(False)
    (verdict,) = verdicts
    return verdict


@pytest.mark.parametrize("host", ["127.0.0.1:8501", "localhost:8501", "LOCALHOST", "[::1]:8501"])
def test_loopback_needs_no_token(host):
    assert gets_in(guarded(), {"host": host})
    assert gets_in(guarded(), {"host": host, "origin": f"http://{host}"})


@pytest.mark.parametrize(
    "host", ["other.test", "localhost.other.test", "127.0.0.1.other.test", "0.0.0.0:8501", "[", ""]
)
def test_other_hosts_are_refused(host):
    assert not gets_in(guarded(), {"host": host})


@pytest.mark.parametrize(
    "origin", ["http://other.test", "http://127.0.0.1:8502", "http://127.0.0.1", "null", ""]
)
def test_other_origins_are_refused_even_with_the_token(origin):
    assert not gets_in(guarded(), {"origin": origin})
    assert not gets_in(guarded(token=TOKEN), BEARER | {"origin": origin})


def test_a_forged_host_does_not_open_an_outward_address():
    assert not gets_in(guarded("http://laptop.test"), {"host": "localhost"})


def test_a_token_is_required_on_loopback_too():
    client = guarded(token=TOKEN)
    assert gets_in(client, BEARER)
    assert not gets_in(client)
    for wrong in "Bearer wrong", "Bearer ", "Basic correct":
        assert not gets_in(client, {"authorization": wrong})
    assert client.get("/api/health").status_code == 401


def test_a_name_must_be_listed_even_with_the_token():
    assert not gets_in(guarded("http://laptop.test", token=TOKEN), BEARER)
    assert gets_in(guarded("http://laptop.test", token=TOKEN, hosts="Laptop.test"), BEARER)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_signing_in_opens_the_page_without_storing_the_token(scheme):
    client = guarded(f"{scheme}://127.0.0.1:8501", token=TOKEN)
    assert 'type="password"' in client.get("/").text
    for wrong in {"token": "wrong"}, {}, {"token": "x" * 100_000}:
        assert client.post("/sign-in", data=wrong).status_code == 401
    assert not gets_in(client)
    reply = client.post("/sign-in", data={"token": TOKEN}, follow_redirects=False)
    cookie = reply.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and "horse" not in cookie
    assert ("Secure" in cookie) == (scheme == "https")
    signed_in = {"cookie": cookie.partition(";")[0]}
    assert gets_in(client, signed_in)
    assert not gets_in(guarded(token="a newer token"), signed_in)


def test_every_reply_forbids_remote_content_and_framing():
    for client in guarded(), guarded(token=TOKEN):
        policy = client.get("/").headers["content-security-policy"]
        assert "default-src 'self'" in policy and "frame-ancestors 'self'" in policy
        assert "*" not in policy and "http" not in policy
