"""The socket of a real server, with the real recognisers and voice."""

import io
import json
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from agent.audio.decoding import decode
from tests.serving import SAYSO, Server, environment, eventually
from tests.speech import spoken

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[2] / "docs" / "example_client.py"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("socket")
    settings = environment(folder, SAYSO_LOCAL_MODEL="HuggingFaceTB/SmolLM2-135M-Instruct")
    with Server([SAYSO, "serve", "--port", "0", "--no-browser"], folder, settings) as server:
        eventually(lambda: server.api.get("health").json()["ready"], 1200)
        server.workspace = folder / "workspace"
        server.socket_url = f"{server.url.replace('http', 'ws')}/api/ws/audio/"
        yield server
        assert "Traceback" not in server.output


def pcm(text, silent_seconds=2):
    return np.pad(decode(io.BytesIO(spoken(text))), (0, 16_000 * silent_seconds)).tobytes()


def until(socket, kind):
    """The first event of that type, and the audio before it."""
    audio = b""
    while isinstance(message := socket.recv(60), bytes) or json.loads(message)["type"] != kind:
        audio += message if isinstance(message, bytes) else b""
    return json.loads(message), audio


@pytest.mark.parametrize(("size", "name"), [(333, "projects"), (10**7, "music")])
def test_audio_alone_in_frames_of_any_size_makes_a_change(server, size, name):
    def say(text):
        data = pcm(text)
        for start in range(0, len(data), size):
            socket.send(data[start : start + size])

    with connect(server.socket_url + name, proxy=None) as socket:
        say(f"Make a new folder called {name}.")
        _, audio = until(socket, "response.done")
        assert not (server.workspace / name).exists()
        say("Yes, go ahead.")
        result = until(socket, "turn.result")[0]["result"]
    assert result["answer_text"] == f"Created the folder {name}."
    assert (server.workspace / name).is_dir()
    recording = io.BytesIO()
    with wave.open(recording, "wb") as file:
        file.setparams((1, 2, 24_000, 0, "NONE", ""))
        file.writeframes(audio)
    assert (
        name in server.api.post("transcribe", content=recording.getvalue()).json()["text"].lower()
    )


def test_the_interrupt_route_clears_the_reply(server):
    server.api.post("turn", json={"session_id": "stop", "text": "create a file called plan.txt"})
    with connect(server.socket_url + "stop", proxy=None) as socket:
        while not isinstance(socket.recv(60), bytes):
            pass
        stopped = server.api.post("interrupt/stop").json()
        assert stopped["cleared_audio_chunks"] > 0 and stopped["state"] == "IDLE"
        until(socket, "playback.clear")


def test_a_second_client_takes_the_session_over(server):
    url = server.socket_url + "shared"
    with connect(url, proxy=None) as first, connect(url, proxy=None) as second:
        with pytest.raises(ConnectionClosed) as closed:
            until(first, "nothing")
        assert closed.value.rcvd.code == 4001
        assert until(second, "state")[0]["state"] == "IDLE"


@pytest.mark.parametrize("control", ["{", "[]", '{"type": "launch"}', "[" * 100_000])
def test_a_bad_control_is_named_and_the_socket_stays_open(server, control):
    with connect(server.socket_url + "controls", proxy=None) as socket:
        socket.send(control)
        assert "input.commit" in until(socket, "error")[0]["message"]
        socket.send(json.dumps({"type": "session.update", "asleep": True}))
        assert until(socket, "state")[0]["mode"] == "asleep"


def test_another_site_cannot_listen_in(server):
    with pytest.raises(InvalidStatus):
        connect(server.socket_url + "a", origin="https://example.org", proxy=None)


def test_the_example_client(server, tmp_path):
    with wave.open(str(tmp_path / "said.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(pcm("Make a new folder called garden.", 0))
    command = [sys.executable, EXAMPLE, server.socket_url + "example", "said.wav"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120)
    assert "response.text Create the folder garden?" in printed
    assert (tmp_path / "reply.wav").stat().st_size > 24_000
