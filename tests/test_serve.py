"""The real server as a process of its own, on loopback."""

import http.client
import json
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from agent.cli.serve import USUAL_PORTS
from agent.results import EVENT_STREAM
from tests.conftest import MODELS
from tests.serving import SAYSO, Server, environment, eventually
from tests.speech import spoken

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).resolve().parents[1]
SERVE = [SAYSO, "serve", "--no-browser"]
ANY_PORT = [*SERVE, "--port", "0"]
SMALL_MODEL = {"SAYSO_LOCAL_MODEL": "HuggingFaceTB/SmolLM2-135M-Instruct"}


def without_models(folder, **more):
    """Most of these tests need none, and a server does not wait for them."""
    names = (f"SAYSO_{kind}_MODEL" for kind in ("WHISPER", "PLANNER", "LOCAL"))
    return environment(folder, **dict.fromkeys(names, str(folder / "absent")), **more)


def run(command, env):
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=1800)


def listening_on(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    return {one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN}


def test_a_taken_port_is_passed_over_unless_it_was_named(tmp_path):
    with ExitStack() as stack:
        for port in USUAL_PORTS:
            with suppress(OSError):
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
                break
        named = run([*SERVE, "--port", str(port)], without_models(tmp_path))
        assert named.returncode == 1 and f"Port {port} is taken" in named.stderr
        with Server([*SERVE, tmp_path / "other"], tmp_path, without_models(tmp_path)) as server:
            assert httpx.URL(server.url).port != port
            assert f"Its workspace is {tmp_path / 'other'}" in server.output
            assert server.api.get("health").json()["app"] == "sayso"


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["--host", "laptop.test"], {}, "set SAYSO_TOKEN"),
        (["--port", "70000"], {}, "Cannot listen"),
        ([], {"SAYSO_TLS_CERT": "absent.pem"}, "SAYSO_TLS_CERT"),
        ([], {"SAYSO_TLS_KEY": "absent.pem"}, "SAYSO_TLS_CERT"),
    ],
)
def test_a_server_that_cannot_start_says_why(tmp_path, arguments, variables, cause):
    ended = run([*SERVE, *arguments], without_models(tmp_path, **variables))
    assert ended.returncode == 1 and cause in ended.stderr and "Traceback" not in ended.stderr


@pytest.mark.parametrize("from_checkout", [True, False])
def test_streamlit_run_has_the_same_safe_defaults(tmp_path, from_checkout):
    command = [sys.executable, "-m", "streamlit", "run", CHECKOUT / "app.py", "--server.port", "0"]
    (user_folder := tmp_path / "user").mkdir()
    env = without_models(tmp_path, HOME=str(user_folder))
    with Server(command, tmp_path, env, CHECKOUT if from_checkout else tmp_path) as server:
        assert server.api.get("health").json()["app"] == "sayso"
        assert listening_on(server) == {"127.0.0.1"}
        stream = f"{server.url.replace('http', 'ws')}/_stcore/stream"
        with pytest.raises(InvalidStatus, match="403"), connect(stream, origin="null", proxy=None):
            pass
        with connect(stream, origin=server.url, subprotocols=["streamlit"], proxy=None) as page:
            page.send(BackMsg(rerun_script={}).SerializeToString())
            messages = map(ForwardMsg.FromString, page)
            session = next(one.new_session for one in messages if one.HasField("new_session"))
        assert not session.config.gather_usage_stats
        assert server.press_ctrl_c() in (0, 1) and "Traceback" not in server.output
    assert {path.name for path in user_folder.iterdir()} <= {".cache", "Library"}


def test_https_and_the_token_cover_the_page_the_api_and_the_command_line(tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=sayso -addext"
    names = "subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), names, "-out", certificate, "-keyout", key], check=True)
    secure = {"SAYSO_TOKEN": "sésame", "SAYSO_TLS_CERT": certificate, "SAYSO_TLS_KEY": key}
    trusting = ssl.create_default_context(cafile=certificate)
    with (
        Server(ANY_PORT, tmp_path, without_models(tmp_path, **secure)) as server,
        httpx.Client(base_url=server.url, verify=trusting, trust_env=False) as browser,
    ):
        paths = "/", "/api/health", "/api/docs", "/_stcore/health"
        assert [browser.get(path).status_code for path in paths] == [401] * 4
        browser.post("/sign-in", data={"token": "sésame"})
        assert [browser.get(path).status_code for path in paths] == [200] * 4
        # Only the server lacks its models, so this answer can only be the server's.
        done = run([SAYSO, "do", "list my files"], environment(tmp_path, **secure))
        assert "absent does not exist" in done.stdout
        assert not browser.get("/api/health").json()["ok"]
        assert "sésame" not in server.output


def test_with_its_models_cached_the_server_contacts_nothing_and_stops_cleanly(tmp_path):
    env = environment(tmp_path, SAYSO_MODELS=str(MODELS), **SMALL_MODEL)
    assert run([SAYSO, "models", "pull"], env).returncode == 0
    with socket.create_server(("127.0.0.1", 0)) as trap:
        address = f"http://127.0.0.1:{trap.getsockname()[1]}"
        routes = "HF_ENDPOINT", "http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"
        env |= dict.fromkeys(routes, address) | {"HF_HUB_CACHE": str(tmp_path / "hub")}
        with Server(ANY_PORT, tmp_path, env) as server:
            # The models are still loading, so the turn reads its recording only after the hang-up.
            url = httpx.URL(server.url)
            with closing(http.client.HTTPConnection(url.host, url.port)) as hasty:
                route = "/api/turn/audio?session_id=s&turn_id=t"
                hasty.request("POST", route, spoken("List my files."), {"Accept": EVENT_STREAM})
                assert hasty.getresponse().status == 200
            again = server.api.post("turn/audio?session_id=s&turn_id=t").json()
            assert [step["intent"] for step in again["steps"]] == ["list_files"]
            eventually(lambda: server.api.get("health").json()["ready"])
            assert listening_on(server) == {"127.0.0.1"}
            assert server.press_ctrl_c() == 130 and "Traceback" not in server.output
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()
    assert not list((tmp_path / "home").rglob("server"))
    (turn,) = json.loads(run([SAYSO, "history", "--json"], env).stdout)
    assert "List my files" in json.dumps(turn)
