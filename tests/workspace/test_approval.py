import pytest

from tests.conftest import User

APPEND = ("append_text", {"path": "a.txt", "content": "two"})


@pytest.fixture(autouse=True)
def one_file(user):
    user.has({"a.txt": "one\n"})


def test_nothing_changes_before_approval_or_after_declining(user):
    asked = user.plans(APPEND)
    assert user.files() == {"a.txt": b"one\n"}
    assert user.approves(asked, False).status == "cancelled"
    assert user.approves(asked).status == "refused"
    assert user.files() == {"a.txt": b"one\n"}


def test_a_repeated_approval_does_nothing(user):
    asked = user.plans(APPEND)
    assert [user.approves(asked).status for _ in range(2)] == ["done", "refused"]
    assert user.files() == {"a.txt": b"one\ntwo\n"}


def test_a_foreign_approval_does_nothing(user):
    asked = user.plans(APPEND)
    assert User(user.runtime, "other").approves(asked).status == "refused"
    assert user.files() == {"a.txt": b"one\n"}
    assert user.approves(asked).status == "done"


def test_a_newer_proposal_replaces_the_pending_one_and_a_read_does_not(user):
    older, newer = user.plans(APPEND), user.plans(("create_file", {"path": "b.txt"}))
    user.plans(("list_files", {}))
    assert [user.approves(asked).status for asked in (older, newer)] == ["refused", "done"]
    assert user.files() == {"a.txt": b"one\n", "b.txt": b""}


@pytest.mark.parametrize(
    ("steps", "meanwhile"),
    [
        ([APPEND], {"a.txt": "ONE\n"}),
        ([("create_file", {"path": "b.txt"})], {"b.txt": "mine"}),
        ([("copy_file", {"path": "a.txt"})], {"a.txt": "ONE\n"}),
        ([("delete_file", {"path": "docs"})], {"docs/new.txt": "mine"}),
        ([("copy_file", {"path": "docs"})], {"docs/new.txt": "mine"}),
        (
            [("read_file", {"path": "a.txt"}), ("create_file", {"from_previous": True})],
            {"a.txt": "ONE\n"},
        ),
    ],
)
def test_approval_is_bound_to_all_that_was_read_or_is_written(user, steps, meanwhile):
    user.has({"docs/old.txt": "old"})
    asked = user.plans(*steps)
    user.has(meanwhile)
    before = user.files()
    result = user.approves(asked)
    assert result.status == "refused"
    assert "changed after the preview" in result.answer_text
    assert user.files() == before


def test_a_changed_mode_makes_the_approval_stale(user):
    asked = user.plans(APPEND)
    (user.root / "a.txt").chmod(0o400)
    assert user.approves(asked).status == "refused"


def test_an_unrelated_change_leaves_the_approval_good(user):
    asked = user.plans(APPEND)
    user.has({"other.txt": "mine"})
    assert user.approves(asked).status == "done"


def test_a_failing_step_drops_the_whole_command(user):
    result = user.plans(APPEND, ("delete_file", {"path": "absent.pdf"}), confirm=False)
    assert [step.status for step in result.steps] == ["cancelled", "failed"]
    assert user.files() == {"a.txt": b"one\n"}
