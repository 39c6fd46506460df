"""A commit that is killed, or finds the disk full, at each of its steps."""

import errno
import multiprocessing
import os
import shutil
import sqlite3
from itertools import count
from pathlib import Path

import pytest

from executors.database import Database
from executors.errors import Refused, SaysoError
from tests.workspace.desk import Desk, fill, snapshot

pytestmark = pytest.mark.slow

FILES = {"edited.txt": "old\n", "gone/.inner": "inner\n", "moved.txt": "moved\n"}
COMMAND = [
    ("append_text", {"path": "edited.txt", "content": "new"}),
    ("delete_file", {"path": "gone"}),
    ("move_file", {"path": "moved.txt", "folder": "made"}),
    ("create_file", {"path": "created.txt", "content": "created"}),
]
WRITING_CALLS = [
    *((os, name) for name in ("mkdir", "rename", "unlink", "rmdir", "chmod", "fsync")),
    (Path, "touch"),
    (Database, "transaction"),
]

# Children come from a server that has imported this module, so that each starts at once.
if "forkserver" in multiprocessing.get_all_start_methods():
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__])
else:
    processes = multiprocessing.get_context("spawn")


def before_each_write(patch, hook):
    steps = count()

    def hooked(real, name):
        def call(*arguments, **options):
            hook(next(steps), name)
            return real(*arguments, **options)

        return call

    for owner, name in WRITING_CALLS:
        patch.setattr(owner, name, hooked(getattr(owner, name), name))


def die_at(fatal_step):
    def hook(step, _name):
        if step == fatal_step:
            os.kill(os.getpid(), 9)

    before_each_write(pytest.MonkeyPatch(), hook)


def commit_until(folder, step):
    with Desk(folder) as desk:
        stage = desk.stage(*COMMAND)
        die_at(step)
        desk.commit(stage)


def recover_until(folder, step):
    die_at(step)
    Desk(folder).journal.close()


def was_killed(work, folder, step):
    child = processes.Process(target=work, args=(folder, step))
    child.start()
    child.join()
    assert abs(child.exitcode) in (0, 9)
    return child.exitcode != 0


def fresh(folder):
    fill(folder / "workspace", FILES)
    return folder


@pytest.fixture
def states(desk):
    """The workspace without the command, and with it."""
    fill(desk.root, FILES)
    absent = snapshot(desk.root)
    desk.do(*COMMAND)
    return absent, snapshot(desk.root)


def recovers_whole(folder, states):
    """Whether the command stands after a restart. If so, it can be undone."""
    absent, whole = states
    with Desk(folder) as desk:
        stands = desk.journal.latest(None, is_undo=False) is not None
        assert snapshot(desk.root) == (whole if stands else absent)
        if stands:
            desk.do(("undo", {}))
            assert snapshot(desk.root) == absent
        else:
            assert not list((folder / "state").glob("undo/*"))
    return stands


@pytest.fixture(scope="module")
def crashes(tmp_path_factory):
    """Workspaces whose commit was killed at its first step, its second, and so on."""
    folders = []
    while was_killed(commit_until, folder := fresh(tmp_path_factory.mktemp("crash")), len(folders)):
        folders.append(folder)
    return folders


@pytest.fixture
def copy(tmp_path):
    numbers = count()
    return lambda folder: shutil.copytree(folder, tmp_path / f"copy-{next(numbers)}")


def test_a_killed_commit_is_whole_or_absent(crashes, copy, states):
    outcomes = [recovers_whole(copy(crash), states) for crash in crashes]
    assert len(outcomes) > 20
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {False, True}


def test_a_killed_recovery_can_be_repeated(crashes, copy, states):
    outcomes = [recovers_whole(copy(crash), states) for crash in crashes]
    last_absent = outcomes.index(True) - 1
    # Partly applied, fully applied but not recorded, and recorded but not tidied.
    for commit_step in last_absent - 7, last_absent, last_absent + 1:
        for step in count():
            folder = copy(crashes[commit_step])
            killed = was_killed(recover_until, folder, step)
            assert recovers_whole(folder, states) == outcomes[commit_step]
            if not killed:
                break
        assert step > 5


def test_recovery_spares_what_the_user_did_after_the_crash(crashes, copy):
    edits = {name: f"my {name}" for name in ("edited.txt", "created.txt", "made/own", "gone/own")}
    for step, folder in enumerate(map(copy, crashes)):
        root = folder / "workspace"
        untouched = (root / "edited.txt").exists() and (root / "edited.txt").read_text() == "old\n"
        fill(root, edits)
        with Desk(folder) as desk:
            stands = desk.journal.latest(None, is_undo=False)
        assert {name: (root / name).read_text() for name in edits} == edits, step
        assert not list(root.glob(".sayso-*"))
        kept = [content for _, content in snapshot(root).values()]
        assert b"moved\n" in kept
        if not stands:
            assert (root / "gone/.inner").read_text() == "inner\n"
            assert untouched or b"old\n" in kept


def test_a_full_disk_leaves_the_command_whole_or_absent(tmp_path, states):
    failures = 0
    for full_from in count():
        refused = []

        def hook(step, name, full_from=full_from, refused=refused):
            if step >= full_from and name in ("mkdir", "fsync", "touch", "transaction"):
                refused.append(name)
                if name == "transaction":
                    raise sqlite3.OperationalError("database or disk is full")
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with Desk(folder := fresh(tmp_path / f"full-{full_from}")) as desk:
            stage, message = desk.stage(*COMMAND), ""
            with pytest.MonkeyPatch.context() as patch:
                before_each_write(patch, hook)
                try:
                    desk.commit(stage)
                except SaysoError as error:
                    message = str(error)
            assert snapshot(desk.root) == states[not message]
        assert recovers_whole(folder, states) == (not message)
        if message:
            failures += 1
            assert "space" in message or "disk is full" in message
        if not refused:
            break
    assert failures > 20


def test_an_edit_in_the_last_moment_is_not_lost(desk, monkeypatch):
    fill(desk.root, FILES)
    stage, renames = desk.stage(*COMMAND), count()

    def hook(_step, name):
        if name == "rename" and next(renames) == 0:
            fill(desk.root, {"edited.txt": "mine\n"})

    expected = snapshot(desk.root)
    expected["edited.txt"] = expected["edited.txt"][0], b"mine\n"
    before_each_write(monkeypatch, hook)
    with pytest.raises(SaysoError, match=r"edited\.txt changed"):
        desk.commit(stage)
    assert snapshot(desk.root) == expected


def append_lines(folder, name, start):
    with Desk(folder) as desk:
        start.wait()
        for number in range(15):
            line = {"content": f"{name}{number}"}
            steps = [("append_text", {"path": path, **line}) for path in ("x.txt", "y.txt")]
            while True:
                try:
                    desk.do(*steps)
                    break
                except Refused, FileNotFoundError:  # the other process came first
                    continue


def test_two_processes_lose_no_update(tmp_path):
    start = processes.Barrier(2)
    children = [processes.Process(target=append_lines, args=(tmp_path, n, start)) for n in "ab"]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0, 0]
    with Desk(tmp_path) as desk:
        lines = (desk.root / "x.txt").read_text().split()
        assert sorted(lines) == sorted(f"{name}{number}" for name in "ab" for number in range(15))
        assert (desk.root / "y.txt").read_text().split() == lines
        for _ in lines:
            desk.do(("undo", {}))
        assert snapshot(desk.root) == {}
