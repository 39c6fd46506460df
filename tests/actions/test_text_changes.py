"""Creating, appending and literal edits, none of which uses a model."""

import pytest

from executors.plan import IT

LIST = "- Milk\n- eggs, ham\n- bread\n"


def after(user, text, intent, parameters):
    user.has({"a.txt": text})
    result = user.plans((intent, {"path": "a.txt", **parameters}), confirm=False)
    assert result.status == "done", result.answer_text
    return user.files()["a.txt"].decode()


@pytest.mark.parametrize(
    ("text", "parameters", "expected"),
    [
        (LIST, {"old": "milk", "new": "tea"}, "- Tea\n- eggs, ham\n- bread\n"),
        (LIST, {"old": "milk"}, "- eggs, ham\n- bread\n"),
        (LIST, {"old": "ham"}, "- Milk\n- eggs\n- bread\n"),
        (LIST, {"line": 2}, "- Milk\n- bread\n"),
        (LIST + "\n", {"line": -1}, "- Milk\n- eggs, ham\n\n"),
        (LIST, {"line_with": "eggs", "new": "- rice"}, "- Milk\n- rice\n- bread\n"),
        (LIST, {"clear": True}, ""),
        ("cat category cat", {"old": "cat", "new": "dog"}, "dog category dog"),
        ("caf café", {"old": "caf", "new": "bar"}, "bar café"),
        ("a cafe\u0301", {"old": "café", "new": "bar"}, "a bar"),
        ("5 3.5 5.25 15 4,5.", {"old": "5", "new": "6"}, "6 3.5 5.25 15 4,6."),
        ("user_name = 3", {"old": "user name", "new": "login"}, "login = 3"),
        ("a (b)", {"old": "(b)", "new": "\\1 $0"}, "a \\1 $0"),
        ("a\nb\nc\n", {"old": "a\nb\n"}, "c\n"),
        ("x 1\nx 2\ny 1\n", {"line_with": "x", "old": "1", "new": "9"}, "x 9\nx 2\ny 1\n"),
        ("if a:\n    b\n", {"line": 2, "new": "c"}, "if a:\n    c\n"),
        ("a\r\nb\nc\r\n", {"old": "c", "new": "d"}, "a\r\nb\nd\r\n"),
        ("买牛奶和鸡蛋", {"old": "牛奶", "new": "面包"}, "买面包和鸡蛋"),
    ],
)
def test_literal_edits(user, text, parameters, expected):
    assert after(user, text, "edit_file", parameters) == expected


@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ({"old": "C++", "new": "Go"}, "a.txt does not contain “C++”."),
        ({"line": 3}, "a.txt has only 2 lines."),
        ({"line": -2}, "a.txt has only 1 line."),
        ({"old": "C", "new": "C"}, "a.txt is already like that."),
        ({}, "What should I change?"),
    ],
)
def test_an_edit_that_changes_nothing_says_why(user, parameters, said):
    user.has({"a.txt": "plan C\n\n"})
    result = user.plans(("edit_file", {"path": "a.txt", **parameters}))
    assert (result.answer_text, result.pending) == (said, None)


@pytest.mark.parametrize(
    ("text", "parameters", "expected"),
    [
        ("", {}, "new\n"),
        ("a", {}, "a\nnew\n"),
        ("a\nb\n", {"after": "A"}, "a\nnew\nb\n"),
        ("a\n", {"at_top": True}, "new\na\n"),
        ("#!/bin/sh\na\n", {"at_top": True}, "#!/bin/sh\nnew\na\n"),
    ],
)
def test_appending(user, text, parameters, expected):
    assert after(user, text, "append_text", {"content": "new", **parameters}) == expected


def test_create_replaces_a_file_only_when_told_to(user):
    assert after(user, "mine", "create_file", {"content": "new"}) == "mine"
    assert user.files()["a_2.txt"] == b"new\n"
    assert after(user, "mine", "create_file", {"content": "new", "overwrite": True}) == "new\n"


def test_later_steps_see_earlier_ones(user):
    user.has({"docs/a.txt": "mine"})
    asked = user.plans(
        ("create_file", {"path": "a.txt", "folder": "docs", "content": "one"}),
        ("append_text", {"path": "docs/a.txt", "content": "two"}),
        ("read_file", {"path": IT}),
        ("list_files", {}),
    )
    assert asked.steps[2].output == "one\ntwo\n"
    assert asked.steps[3].output.split() == ["docs/", "docs/a.txt", "docs/a_2.txt"]
    user.approves(asked)
    assert user.files() == {"docs/a.txt": b"mine", "docs/a_2.txt": b"one\ntwo\n"}


def test_a_new_folder_is_what_it_means(user):
    user.plans(("create_folder", {"path": "docs"}), confirm=False)
    user.plans(("create_file", {"folder": IT, "content": "Call the bank"}), confirm=False)
    assert user.files() == {"docs/call_bank.txt": b"Call the bank\n"}
    assert "already exists" in user.plans(("create_folder", {"path": "docs"})).answer_text


@pytest.mark.parametrize(
    "step",
    [
        ("create_file", {}),
        ("create_file", {"path": "b.txt", "from_previous": True}),
        ("create_folder", {}),
        ("append_text", {"path": "a.txt"}),
        ("append_text", {"content": "x"}),
        ("delete_file", {}),
        ("move_file", {"path": "a.txt"}),
        ("write_code", {}),
        ("search_files", {}),
    ],
)
def test_what_is_missing_is_asked_for(user, step):
    user.has({"a.txt": "a"})
    assert user.plans(step, confirm=False).status == "needs_input"
