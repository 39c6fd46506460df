"""Each command, alone and through a running server, with the same results."""

import io
import json
import socket
import threading
from importlib.metadata import version

import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Mount

from agent.api.guard import Guard
from agent.api.routes import create_api
from agent.cli import do
from agent.cli.main import main
from agent.cli.serve import announce_readiness
from agent.engines import Engines
from agent.loading import Loading
from agent.places import server_file
from agent.results import OutputGrew
from executors.errors import SaysoError
from tests.fakes import loaded
from tests.fixed_plans import fixed_plans  # noqa: F401
from tests.serving import eventually
from tests.speech import spoken

pytestmark = pytest.mark.slow

CREATE = "create a file called notes.txt"


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def alone(settings, runtime, monkeypatch):
    monkeypatch.setenv("SAYSO_WORKSPACE", str(settings.workspace))
    monkeypatch.setenv("SAYSO_HOME", str(settings.home))
    monkeypatch.setattr(Engines, "selected_by", lambda _: runtime.engines)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setattr("agent.logs.log_to_terminal", lambda: None)


@pytest.fixture
def served(alone, settings, runtime, monkeypatch):
    monkeypatch.setenv("SAYSO_TOKEN", "secret")
    monkeypatch.setattr(Engines, "selected_by", lambda _: pytest.fail("the server went unused"))
    guard = Middleware(Guard, type(settings)(token="secret"))
    app = Starlette(routes=[Mount("/api", create_api(runtime))], middleware=[guard])
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server_file(settings).write_text(f"http://127.0.0.1:{listener.getsockname()[1]}")
        serving = threading.Thread(target=server.run, args=[[listener]])
        serving.start()
        eventually(lambda: server.started)
        yield
        server.should_exit = True
        serving.join()


@pytest.fixture(params=["alone", "served"])
def sayso(request, capsys):
    request.getfixturevalue(request.param)

    def run(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("typed", "code", "files"), [("y\n", 0, ["notes.txt"]), ("\n", 1, []), ("", 1, [])]
)
def test_do_shows_the_diff_and_asks(sayso, user, monkeypatch, typed, code, files):
    monkeypatch.setattr("sys.stdin", Keyboard(typed))
    status, out, _ = sayso("do", f"{CREATE} that says buy milk")
    assert out.index("+buy milk") < out.index("[y/N]")
    assert (status, list(user.files())) == (code, files)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_change_that_nobody_approved_cannot_land_later(sayso, user, flags):
    status, _, err = sayso("do", CREATE, *flags)
    assert status == 3 and "--yes" in err
    sayso("do", "--yes", "append hello to it")
    assert user.files() == {}


def test_yes_undo_redo_and_history(sayso, user):
    status, out, _ = sayso("do", "--yes", "--json", *CREATE.split())
    assert (status, json.loads(out)["status"], list(user.files())) == (0, "done", ["notes.txt"])
    status, out, _ = sayso("undo")
    assert (status, user.files()) == (0, {}) and "notes.txt" in out
    assert sayso("undo", "--redo")[0] == 0 and list(user.files()) == ["notes.txt"]
    assert CREATE in sayso("history")[1]
    assert len(json.loads(sayso("history", "--json", "--limit", 2)[1])) == 2


def test_undoing_another_session_needs_approval(sayso, user):
    user.says(CREATE, confirm=False)
    assert sayso("undo")[0] == 3 and list(user.files()) == ["notes.txt"]
    assert sayso("undo", "--yes")[0] == 0 and user.files() == {}


def test_plan_only_prints_the_plan(sayso, user):
    status, out, _ = sayso("do", "--yes", "--plan-only", CREATE)
    assert (status, user.files()) == (0, {})
    assert out.startswith("create_file") and "notes.txt" in out


def test_a_reply_is_printed_once_and_cannot_drive_the_terminal(sayso, model):
    model.replies.append("Paris \x1b[2J is\u2028it.")
    _, out, _ = sayso("do", "What is the capital of France?")
    assert out == "Paris \ufffd[2J is\u2028it.\n"


def test_ctrl_c_stops_the_turn_before_it_commits(sayso, user, model, monkeypatch):
    stopped = threading.Event()

    def write_until_stopped(_prompt, watch):
        try:
            eventually(lambda: watch("```python\ndef fib(n):"))
        finally:
            stopped.set()

    def press_ctrl_c(events, _connection):
        next(event for event in events if isinstance(event, OutputGrew))
        raise KeyboardInterrupt

    model.write = write_until_stopped
    monkeypatch.setattr(do, "with_progress", press_ctrl_c)
    assert sayso("do", "--yes", "write a Fibonacci function and save it as utils.py")[0] == 130
    assert stopped.wait(60) and user.files() == {}


def test_do_takes_a_recording(sayso, user, tmp_path):
    (tmp_path / "said.wav").write_bytes(spoken("Create a file called notes dot text."))
    status, out, _ = sayso("do", "--yes", "--audio", tmp_path / "said.wav")
    assert (status, list(user.files())) == (0, ["notes.txt"]) and out.startswith("Heard: ")


def test_transcribe_shows_progress_and_goes_on_after_a_bad_file(sayso, tmp_path, monkeypatch):
    monkeypatch.setattr("agent.stt.local.LocalWhisper.max_seconds", 3)
    monkeypatch.setattr("agent.stt.hearing.SECONDS_AT_ONCE", 3)
    said = "The meeting is on Friday. Please bring the budget. We will start at nine."
    (tmp_path / "long.wav").write_bytes(spoken(said))
    (tmp_path / "junk.wav").write_bytes(b"junk" * 999)
    files = (tmp_path / name for name in ("junk.wav", "absent.wav", "long.wav"))
    status, out, err = sayso("transcribe", "--json", *files)
    assert status == 1 and "Friday" in json.loads(out)["text"]
    assert "junk.wav: The file is not audio" in err and "absent.wav: No such file" in err
    assert "Transcribing part 1 of" in err


@pytest.mark.parametrize("arguments", [[], [" "], ["hello", "--audio", "said.wav"]])
def test_do_wants_one_input(alone, capsys, arguments):
    assert main(["do", *arguments]) == 1
    assert "either" in capsys.readouterr().err


def test_the_address_of_a_crashed_server_is_passed_over(alone, settings, user):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server_file(settings).write_text(f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert main(["do", "--yes", CREATE]) == 0
    assert list(user.files()) == ["notes.txt"]


def test_undo_copies_are_cleared_only_when_that_is_confirmed(alone, user, capsys):
    user.has({"secret.txt": "12345"})
    user.approves(user.plans(("delete_file", {"path": "secret.txt"})))
    assert main(["undo", "--clear"]) == 1
    assert main(["undo", "--clear", "--yes", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"freed_bytes": 5}
    assert not list(user.runtime.settings.home.glob("workspaces/*/undo/*/*"))


def test_the_version_is_printed_without_serving(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"sayso {version('sayso')}\n"


@pytest.mark.parametrize(
    ("arguments", "code", "hint"),
    [(["list my files"], 2, "use `do "), (["help"], 0, "doctor"), (["help", "do"], 0, "--audio")],
)
def test_a_guess_at_the_usage_is_shown_the_way(capsys, arguments, code, hint):
    with pytest.raises(SystemExit) as ended:
        main(arguments)
    assert ended.value.code == code and hint in "".join(capsys.readouterr())


def test_a_wrong_path_is_named_plainly(alone, capsys, tmp_path):
    assert main(["do", "--audio", "absent.wav"]) == 1
    assert capsys.readouterr().err == "sayso: absent.wav: No such file or directory\n"
    (tmp_path / "notes.txt").touch()
    assert main(["serve", str(tmp_path / "notes.txt")]) == 1
    assert "must be a folder" in capsys.readouterr().err


def test_the_terminal_says_when_loading_is_over_and_what_failed(caplog):
    def fail(_report):
        raise SaysoError("No network.")

    ready, voice = loaded("model", object()), Loading("voice", fail)
    voice.start()
    with caplog.at_level("INFO", "agent"):
        announce_readiness(Engines(*[ready] * 6))
        assert "you can begin" in caplog.text and "All is ready" in caplog.text
        announce_readiness(Engines(*[ready] * 6, voice))
    assert caplog.messages[-1].startswith("Not loaded: voice.")
