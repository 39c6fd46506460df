"""A real ACP agent, in a process of its own."""

import asyncio
import shlex
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from agent.runtime import Runtime
from tests.live.conftest import call  # noqa: F401
from tests.serving import eventually
from tests.test_api import client_of

pytestmark = pytest.mark.slow

AGENT = shlex.join([sys.executable, str(Path(__file__).with_name("coding_agent.py"))])
ORIGINAL = {"utils.py": b"", ".env": b"secret"}


@pytest.fixture
def settings(settings, monkeypatch):
    monkeypatch.setenv("AGENT_KEY", "passed")
    monkeypatch.setenv("OTHER_KEY", "withheld")
    return settings.changed(agent=AGENT, agent_env="AGENT_KEY")


@pytest.fixture
def api(user):
    user.has(ORIGINAL)
    return client_of(user.runtime)


def start(user, task="add tests"):
    assert user.approves(user.plans(("delegate_task", {"task": task}))).status == "done"


def once(api, **wanted):
    def found():
        task = api.get("tasks/1").json()
        return (
            all(task[name] if it is True else task[name] == it for name, it in wanted.items())
            and task
        )

    return eventually(found, 60)


def answer(api, option):
    asked = once(api, permission=True)["permission"]
    return api.post("tasks/1/permission", json={"id": asked["id"], "option_id": option})


def agents():
    return [
        it
        for it in psutil.Process().children(recursive=True)
        if "coding_agent.py" in " ".join(it.cmdline())
    ]


def test_a_task_asks_waits_and_is_applied_and_undone(user, api):
    asked = user.says("Have the coding agent add tests for utils dot py", confirm=False)
    assert asked.pending.calls[0].arguments["task"] == "add tests for utils.py"
    assert "your rights" in asked.answer_text and not api.get("tasks").json()
    user.approves(asked)
    waiting = once(api, permission=True)
    assert waiting["said"] == "I see ['utils.py'] and passed, None."
    assert waiting["permission"]["title"] == "Write the tests"
    assert "permission" in user.says("How is the task going?").answer_text
    assert (
        api.post("tasks/1/permission", json={"id": "stale", "option_id": "allow"}).status_code
        == 409
    )
    answer(api, "allow")
    assert [it["path"] for it in once(api, status="ready")["changes"]] == [
        "test_utils.py",
        "utils.py",
    ]
    assert user.files() == ORIGINAL
    assert api.post("tasks/1/confirm", json={"approve": True}).json()["status"] == "applied"
    assert api.post("tasks/1/confirm", json={"approve": True}).status_code == 409
    assert user.files()["utils.py"] == b"TESTED = True\n"
    user.says("undo")
    assert user.files() == ORIGINAL
    kinds = "running progress permission.requested permission.resolved completed applied".split()
    assert [it["type"] for it in api.get("tasks/events").json()] == [f"task.{it}" for it in kinds]


def test_a_refused_permission_reaches_the_agent(user, api):
    start(user)
    answer(api, "reject")
    assert once(api, status="done")["changes"] == []


def test_the_users_later_edit_is_not_overwritten(user, api):
    start(user)
    answer(api, "allow")
    once(api, status="ready")
    user.has({"utils.py": "mine"})
    assert "utils.py was changed" in api.post("tasks/1/confirm", json={"approve": True}).text
    assert user.files() == ORIGINAL | {"utils.py": b"mine"}


@pytest.mark.parametrize("kind", ["slow", "deaf", "asking"])
def test_an_interruption_leaves_it_running_and_cancel_the_task_does_not(user, api, kind):
    start(user, kind)
    once(api, activity=True)
    api.post(f"interrupt/{user.session_id}")
    assert user.says("list my files").status == "done" and once(api, status="running")
    user.says("Cancel the task.")
    assert once(api, status="cancelled")["permission"] is None and not agents()


def test_a_crash_is_a_failed_task_with_its_cause(user, api):
    start(user, "crash")
    assert "exit code 3. out of credit" in once(api, status="failed")["error"]


def test_after_a_restart_a_result_still_waits_and_unfinished_work_is_interrupted(user, api):
    start(user)
    answer(api, "allow")
    once(api, status="ready")
    start(user, "slow")
    eventually(lambda: user.runtime.tasks.store.get(2).activity)
    user.runtime.services.background.close()
    user.runtime.tasks.store._database.query("UPDATE tasks SET owner = '1 0'")  # as after a kill
    with closing(Runtime(user.runtime.settings, user.runtime.engines)) as restarted:
        assert [task.status for task in restarted.tasks.store.newest()] == ["interrupted", "ready"]
        restarted.tasks.settle(1, approve=True)
    assert "test_utils.py" in user.files() and not agents()


def test_its_question_and_its_end_are_announced_aloud(call, user, api):  # noqa: F811
    start(user)
    once(api, permission=True)
    call.wait_for("response.done")
    answer(api, "allow")
    once(api, status="ready")
    call.wait_for("response.done")
    assert "asks for your permission" in call.said[0] and "is finished" in call.said[1]
    assert call.of("task.completed")[0]["task"]["id"] == 1


def test_among_several_tasks_it_asks_which_to_cancel(user, api):
    start(user, "slow")
    start(user, "slow")
    assert user.says("Cancel the task.").options == ["1", "2"]
    user.says("1")
    once(api, status="cancelled")
    assert api.get("tasks/2").json()["status"] == "running"


def test_what_it_did_before_a_crash_is_still_offered(user, api):
    start(user, "write, then crash")
    task = once(api, status="ready")
    assert task["changes"][0]["path"] == "half.py" and "exit code 3" in task["error"]


def test_closing_sayso_closes_the_pipes_to_a_running_agent(user, api, monkeypatch):
    spawn, spawned = asyncio.create_subprocess_exec, []

    async def spawn_and_note(*command, **options):
        spawned.append(await spawn(*command, **options))
        return spawned[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", spawn_and_note)
    start(user, "slow")
    once(api, activity=True)
    user.runtime.services.background.close()
    (agent,) = spawned
    assert agent.returncode is not None and agent._transport.is_closing()
