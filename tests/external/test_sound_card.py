"""The satellite as a process of its own, on PulseAudio's null sinks, against the real server."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
import pytest

from bench.scratch import free_port
from tests.browser.conftest import SMALL_MODEL
from tests.serving import Server, environment, eventually
from tests.speech import spoken

# CI installs it beside the robot's SDK, and so without the server's packages.
SATELLITE = os.environ.get("SATELLITE_PYTHON", sys.executable), "-m", "sayso_satellite"
ALSA = "pcm.!default { type pulse }\nctl.!default { type pulse }\n"


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start(command, env):
            process = stack.enter_context(
                subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def sound(start):
    """The variables of a sound server with a microphone and a speaker."""
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        Path(folder, ".asoundrc").write_text(ALSA)
        env = {"PATH": os.environ["PATH"], "HOME": folder, "XDG_RUNTIME_DIR": folder}
        sinks = [
            f"--load=module-null-sink sink_name={name} norewinds=1" for name in ("room", "speaker")
        ]
        listening = f"--load=module-native-protocol-unix auth-anonymous=1 socket={folder}/socket"
        server = start(
            ["pulseaudio", "-n", "--exit-idle-time=-1", "--disable-shm", *sinks, listening], env
        )
        eventually(Path(folder, "socket").exists)
        yield env | {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_SOURCE": "room.monitor",
            "PULSE_SINK": "speaker",
        }
        server.kill()
        server.wait()


def test_a_command_is_approved_aloud_and_it_outlives_the_server(start, sound, tmp_path):
    def state():
        try:
            return httpx.get(f"http://127.0.0.1:{page}/api/state", trust_env=False).json()
        except httpx.TransportError:
            return {"state": "", "trace": []}

    def say(text):
        eventually(lambda: state()["state"] == "READY")
        began = time.time()
        (tmp_path / "said.wav").write_bytes(spoken(text))
        subprocess.run(["paplay", "--device=room", tmp_path / "said.wav"], env=sound, check=True)
        eventually(
            lambda: any(it["what"] == "SPEAKING" and it["time"] > began for it in state()["trace"])
        )

    def await_models(server):
        eventually(
            lambda: server.api.get("health", headers={"Authorization": "Bearer secret"}).json()[
                "ready"
            ],
            1200,
        )

    port, page = free_port(), free_port()
    serve = [sys.executable, "-m", "agent", "serve", "--port", str(port), "--no-browser"]
    env = environment(tmp_path, SAYSO_TOKEN="secret", SAYSO_LOCAL_MODEL=SMALL_MODEL)
    options = ["--gateway", f"http://127.0.0.1:{port}", "--port", str(page)]
    satellite = psutil.Process(start([*SATELLITE, *options], sound | {"SAYSO_TOKEN": "secret"}).pid)
    with Server(serve, tmp_path, env) as server:
        await_models(server)
        say("Make a new folder called projects.")
        assert not (tmp_path / "workspace" / "projects").exists()
        say("Yes, go ahead.")
        assert (tmp_path / "workspace" / "projects").is_dir()
    eventually(lambda: state()["state"] in ("RECOVERING", "ERROR"))
    with Server(serve, tmp_path, env) as server:
        await_models(server)
        say("Make a new folder called pictures.")
        say("Yes, go ahead.")
        assert sorted(os.listdir(tmp_path / "workspace")) == ["pictures", "projects"]
        eventually(lambda: state()["state"] == "READY")
        idle = satellite.cpu_percent(5)
    print(f"Idle: {idle:.1f}% of a core, {satellite.memory_info().rss / 1e6:.0f} MB")
    assert satellite.memory_info().rss < 100e6
