import os
import shutil

import pytest

from agent.places import state_folder
from executors import journal
from tests.conftest import User
from tests.workspace.desk import snapshot

UNDO, REDO = ("undo", {}), ("undo", {"redo": True})


def create(user, path):
    return user.plans(("create_file", {"path": path, "content": "text"}), confirm=False)


def button(result):
    return "undo", {"commit_id": result.commit_id}


def test_undo_and_redo_walk_the_changes_and_say_which(user):
    create(user, "a.txt")
    create(user, "b.txt")
    assert [user.plans(step).answer_text for step in (UNDO, UNDO, REDO, REDO, REDO, UNDO)] == [
        "Undid the change that created b.txt.",
        "Undid the change that created a.txt.",
        "Redid the change that created a.txt.",
        "Redid the change that created b.txt.",
        "There is nothing to redo.",
        "Undid the change that created b.txt.",
    ]
    assert list(user.files()) == ["a.txt"]


def test_one_undo_too_many_offers_the_redo(user):
    assert user.plans(UNDO).answer_text == "There is nothing to undo."
    create(user, "a.txt")
    user.plans(UNDO)
    assert user.plans(UNDO).answer_text == (
        "There is nothing more to undo. This redoes the change that created a.txt. Create a.txt?"
    )
    assert user.files() == {}


def test_the_buttons_of_a_change_and_of_its_undo(user):
    made = create(user, "a.txt")
    undone = user.plans(button(made))
    assert user.plans(button(made)).answer_text == "That change has already been undone."
    assert user.plans(button(undone)).answer_text == "Redid the change that created a.txt."
    assert user.plans(button(undone)).answer_text == "That change has already been redone."
    assert user.plans(button(made)).answer_text == "Undid the change that created a.txt."
    assert user.files() == {}


def test_an_older_change_needs_approval(user):
    older = create(user, "a.txt")
    create(user, "b.txt")
    user.approves(user.plans(button(older)))
    assert list(user.files()) == ["b.txt"]


def test_another_sessions_change_needs_approval_even_with_confirmation_off(user):
    create(User(user.runtime, "other"), "a.txt")
    asked = user.plans(UNDO, confirm=False)
    assert "another session" in asked.answer_text
    user.approves(asked)
    assert user.files() == {}


def test_an_undo_within_a_longer_command_claims_nothing_before_approval(user):
    create(user, "a.txt")
    asked = user.plans(UNDO, ("create_file", {"path": "b.txt"}))
    assert asked.answer_text.startswith("This undoes")
    user.approves(asked)
    user.plans(UNDO)
    assert list(user.files()) == ["a.txt"]


def test_undo_spares_later_edits_and_files(user):
    create(user, "docs/a.txt")
    user.has({"docs/a.txt": "mine", "docs/own.txt": "own"})
    assert "docs/a.txt has changed since" in user.plans(UNDO).answer_text
    assert user.files()["docs/a.txt"] == b"mine"
    user.has({"docs/a.txt": "text\n"})
    user.plans(UNDO)
    assert user.files() == {"docs/own.txt": b"own"}


def test_undo_restores_a_deleted_folder_with_hidden_and_oddly_named_files(user):
    names = [".env", ".cache/x", "tab\tname", os.fsdecode(b"caf\xe9"), "large.bin"]
    user.has({f"docs/{name}": "text" for name in names} | {"docs/large.bin": bytes(5_000_000)})
    (user.root / "docs/empty").mkdir()
    before = snapshot(user.root)
    asked = user.plans(("delete_file", {"path": "docs"}))
    assert asked.answer_text == "Delete the folder docs with 5 files (2 hidden)?"
    user.approves(asked)
    assert snapshot(user.root) == {}
    assert user.plans(UNDO).status == "done"
    assert snapshot(user.root) == before
    assert user.plans(REDO).status == "done"


@pytest.mark.parametrize(
    ("step", "status"),
    [
        (("delete_file", {"path": "big.txt"}), "refused"),
        (("move_file", {"path": "big.txt", "folder": "away"}), "done"),
    ],
)
def test_what_is_too_large_to_keep_may_move_but_not_go(user, monkeypatch, step, status):
    monkeypatch.setattr(journal, "MAX_UNDO_BYTES", 10)
    user.has({"big.txt": "x" * 11})
    assert user.plans(step, confirm=False).status == status
    assert list(user.files().values()) == [b"x" * 11]


def test_a_removed_backup_is_named_as_the_cause(user, settings):
    user.has({"a.txt": "text"})
    user.plans(("delete_file", {"path": "a.txt"}), confirm=False)
    shutil.rmtree(state_folder(settings) / "undo")
    assert "copy kept for undo is gone" in user.plans(UNDO).answer_text


def test_the_oldest_copies_go_once_the_bound_is_passed(user, monkeypatch):
    monkeypatch.setattr("executors.journal.MOST_KEPT_BYTES", 25)
    user.has(dict.fromkeys("abc", "ten bytes."))
    for name in "abc":
        user.approves(user.plans(("delete_file", {"path": name})))
    undone = [user.plans(("undo", {})) for _ in range(3)]
    assert [it.status for it in undone] == ["done", "done", "refused"]
    assert sorted(user.files()) == ["b", "c"] and "is gone" in undone[-1].answer_text
