"""Code in the real sandbox. What it tries to reach are files and listeners made here."""

import shutil
import socket
import subprocess
import sys

import psutil
import pytest

from agent.results import OutputGrew
from agent.tts import wording
from executors.errors import Refused
from executors.running import sandbox, watchdog
from tests.serving import eventually

ADD = "def add(a, b):\n    return a + b\n"
TEST = "from maths import add\n\ndef test_add():\n    assert add(1, 2) == 3\n"


def _why_not():
    try:
        sandbox.check_available()
    except Refused as refusal:
        return str(refusal)
    return ""


pytestmark = needs_a_sandbox = pytest.mark.skipif(bool(_why_not()), reason=_why_not())


def run(user, code, name="main.py", **parameters):
    user.has({name: code})
    return user.approves(user.plans(("run_code", {"path": name, **parameters})))


def test_written_code_is_approved_with_its_run_and_heard(user, model):
    model.replies = ["```python\nprint(6 * 7)\n```"]
    asked = user.says(
        "Write a script that prints the answer, save it as answer.py and run it", confirm=False
    )
    assert asked.answer_text == "Create answer.py, then run answer.py?"
    assert (user.files(), asked.pending.calls[0].arguments) == ({}, {"command": "python answer.py"})
    ran = user.says("yes")
    assert [step.status for step in ran.steps] == ["done", "done"] and len(model.prompts) == 1
    assert wording.in_the_end(ran) == "Created answer.py.\nRan answer.py.\nIt printed: 42"
    assert user.approves(asked).status == "refused"
    user.says("undo")
    assert user.files() == {}


def test_a_bare_function_is_called_with_what_the_user_says(user):
    user.has({"maths.py": "def _half(n):\n    return n / 2\n\ndef double(n):\n    return n * 2\n"})
    assert user.says("run maths.py").answer_text == "What shall I call double(n) with?"
    asked = user.says("twenty one")
    assert asked.pending.calls[0].arguments == {"command": "double(21) in maths.py"}
    assert user.approves(asked).steps[0].output == "42\n"


def test_a_failure_is_shown_and_fix_it_hands_it_to_the_model(user, model):
    user.has(
        {
            "maths.py": ADD.replace("+", "-"),
            "test_maths.py": TEST,
        }
    )
    failed = user.approves(user.says("run the tests"))
    assert failed.status == "failed" and "assert -1 == 3" in failed.steps[0].output
    model.replies = [f"```python\n{ADD}```"]
    user.approves(user.says("fix it"))
    assert "assert -1 == 3" in model.prompts[0].messages[0]["content"]
    assert "1 passed" in user.approves(user.says("run the tests")).steps[0].output
    assert sorted(user.files()) == ["maths.py", "test_maths.py"]


def test_changed_files_come_back_to_confirm_and_undo(user):
    user.has(
        {
            "old.txt": "old",
            "same.txt": "2",
            "edit.txt": "1",
            "gone/a": "",
        }
    )
    code = """import os, shutil
os.remove("old.txt"); shutil.rmtree("gone"); os.makedirs("new/empty")
for name in "same.txt", "edit.txt", "new/a.txt":
    open(name, "w").write("2")
os.symlink("/etc/hostname", "link"); os.mkfifo("pipe")"""
    ran = run(user, code)
    before = user.files()
    changes = {(change.kind, change.path) for change in ran.pending.changes}
    assert changes == {
        ("delete", "old.txt"),
        ("delete", "gone"),
        ("edit", "edit.txt"),
        ("create", "new"),
        ("create", "new/empty"),
        ("create", "new/a.txt"),
    }
    user.approves(ran)
    assert (user.files()["edit.txt"], "old.txt" in user.files()) == (b"2", False)
    user.says("undo")
    assert user.files() == before


def test_nothing_runs_if_it_is_declined_or_has_changed_since(user):
    user.has({"main.py": "print(1)"})
    assert user.approves(user.says("run main.py"), approve=False).steps[0].output == ""
    asked = user.says("run main.py")
    user.has({"main.py": "print(2)"})
    assert "changed after the preview" in user.approves(asked).answer_text


def test_output_streams_and_a_stop_ends_the_program(user):
    user.has({"main.py": "import time\nprint('begun')\ntime.sleep(50)"})
    job = user.runtime.go_on(user.session_id, user.says("run main.py").pending.id)
    eventually(lambda: any(isinstance(it, OutputGrew) for it in job.events_after(0)))
    assert job.result.steps[0].output.startswith("begun")
    job.cancel()
    assert job.wait().status == "cancelled"
    eventually(
        lambda: (
            not any(
                "./main.py" in it.info["cmdline"]
                for it in psutil.process_iter(["cmdline"])
                if it.info["cmdline"]
            )
        ),
        10,
    )


def test_nothing_outside_the_copy_is_read_or_written(user, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    (outside := tmp_path / "outside.txt").write_text("secret-file")
    user.has({".env": "secret-hidden"})
    (user.root / "link.txt").symlink_to(outside)
    reads = [str(outside), ".env", "link.txt", str(user.runtime.settings.home), __file__]
    writes = [f"{sys.prefix}/lib/sayso-test-file", "/usr/sayso-test-file", "/sayso-test-file"]
    code = f"""import os
print(os.environ, [path for path in {reads} if os.path.exists(path)])
for path in {[*writes, str(outside)]}:
    try:
        open(path, "w").write("x")
    except OSError:
        print("denied", path)"""
    output = run(user, code).steps[0].output
    assert "secret" not in output and "[]" in output
    assert all(f"denied {path}" in output for path in writes)
    assert outside.read_text() == "secret-file"


def test_it_cannot_connect(user):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = run(user, f"import socket\nsocket.create_connection({listener.getsockname()}, 5)")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert result.status == "failed" and "ConnectionRefusedError" in result.answer_text


@pytest.mark.parametrize(
    ("limit", "value", "code", "cause"),
    [
        ("MOST_SECONDS", 1, "while True: pass", "ran for over 1 s"),
        (
            "MOST_MEMORY_BYTES",
            2 * 10**8,
            "import time\nheld = []\nwhile True: held.append(b'x' * 10**7); time.sleep(0.01)",
            "200 MB of memory",
        ),
        ("MOST_OUTPUT_CHARACTERS", 200_000, "while True: print('y' * 99)", "printed over"),
        (
            "MOST_PROCESSES",
            10,
            "import os, time\nfor _ in range(4): os.fork()\ntime.sleep(30)",
            "10 processes",
        ),
        (
            "MOST_WRITTEN_BYTES",
            10**6,
            "import time\nfor n in range(999): open(str(n), 'w').write('x'); time.sleep(0.002)",
            "wrote over 1 MB",
        ),
    ],
)
def test_a_runaway_is_stopped_and_named(user, monkeypatch, limit, value, code, cause):
    monkeypatch.setattr(watchdog, limit, value)
    result = run(user, code)
    assert (result.status, result.pending) == ("failed", None) and cause in result.answer_text
    assert user.says("list my files").steps[0].output.startswith("main.py")


def test_the_projects_own_packages_are_lent_read_only(user):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", user.root / "venv"], check=True)
    (module := next(user.root.glob("venv/lib/*/site-packages")) / "own.py").write_text(
        "NAME = 'mine'"
    )
    result = run(user, "import own\nprint(own.NAME)\nopen(own.__file__, 'w')")
    assert result.steps[0].output.startswith("mine") and "Read-only" in result.answer_text
    assert module.read_text() == "NAME = 'mine'"


def test_arguments_stay_arguments(user):
    assert (
        run(user, 'printf "%s|" "$@"', "a b.sh", arguments="'$(id)' ; x").steps[0].output
        == "$(id)|;|x|"
    )


def test_without_a_sandbox_it_says_what_to_install(user, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    user.has({"main.py": "print(1)"})
    result = user.says("run main.py")
    assert result.status == "refused" and "Install bubblewrap" in result.answer_text


def test_a_move_into_an_ignored_folder_never_comes_back_as_a_deletion(user):
    user.has({".gitignore": "archive/", "a.log": "kept"})
    assert "not kept: archive" in run(user, "import os\nos.mkdir('archive')").answer_text
    moved = run(user, "import os\nos.renames('a.log', 'archive/a.log')")
    assert (moved.status, moved.pending) == ("refused", None)


def test_a_runs_files_are_settled_before_a_later_step_can_fail(user):
    user.has({"main.py": "open('made.txt', 'w')"})
    ran = user.approves(
        user.plans(("run_code", {"path": "main.py"}), ("read_file", {"path": "none.txt"}))
    )
    said = user.approves(ran).answer_text
    assert said.startswith("Created made.txt. Ran main.py") and "no none.txt" in said
    assert "made.txt" in user.files()
