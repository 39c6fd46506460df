import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from executors.diff import unified
from executors.preview import describe, preview
from tests.workspace.desk import fill, patched

texts = st.text("ab\n", max_size=80)
LONG = [f"line {number}\n" for number in range(60_000)]


def changed_lines(diff):
    return [line for line in diff.split("\n") if line[0] in "+-"]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(texts, texts)
def test_applying_a_diff_gives_the_new_text(old, new):
    assert patched(old, unified(old.splitlines(True), new.splitlines(True))) == new


def test_changes_far_apart_in_a_long_file_are_all_shown():
    new = ["top\n", *LONG[:25_000], *LONG[25_002:59_000], "changed\n", *LONG[59_001:]]
    diff = unified(LONG, new)
    assert changed_lines(diff) == ["+top", "-line 25000", "-line 25001", "-line 59000", "+changed"]
    assert patched("".join(LONG), diff) == "".join(new)


@pytest.mark.parametrize("removed", [7000, 30_000])
def test_a_long_run_does_not_hide_the_change_after_it(removed):
    diff = unified(LONG, [*LONG[removed:-1], "last\n"])
    assert f"@@ {removed - 1000:,} more removed lines are not shown @@" in diff
    assert changed_lines(diff)[-2:] == ["-line 59999", "+last"]


def test_a_diff_that_is_cut_counts_what_it_leaves_out():
    diff = unified(LONG, [line.upper() if n % 2 else line for n, line in enumerate(LONG)])
    assert diff.endswith(
        f"@@ {60_000 - len(changed_lines(diff)):,} more removed or added lines are not shown @@"
    )


def test_a_very_long_line_is_shown_where_it_changes():
    diff = unified(["x" * 50_000 + "old" + "y" * 50_000], ["x" * 50_000 + "new" + "y" * 50_000])
    assert "xold" in diff
    assert "xnew" in diff
    assert len(diff) < 25_000


def test_overwriting_a_binary_file_shows_the_new_text(desk):
    fill(desk.root, {"a.txt": bytes(range(256))})
    stage = desk.stage(("create_file", {"path": "a.txt", "content": "hi", "overwrite": True}))
    (change,) = preview(stage)
    assert "old content" in change.diff
    assert change.diff.endswith("+hi")


def delete(path):
    return "delete_file", {"path": path}


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ([delete("docs")], "delete the folder docs with 3 files (2 hidden)"),
        ([delete("a"), ("create_folder", {"path": "a"})], "delete a and create the folder a"),
        (
            [("copy_file", {"path": "a"}), ("edit_file", {"path": "a", "clear": True})],
            "edit a and copy a to a_copy",
        ),
        (
            [("move_file", {"path": "a", "destination": "b"}), ("create_file", {"path": "a"})],
            "edit a and copy a to b",
        ),
        (
            [("move_file", {"path": "a", "destination": "docs/c.txt", "overwrite": True})],
            "move a to docs/c.txt, replacing it",
        ),
        (
            [("create_file", {"path": name}) for name in "vwxyz"],
            "create v, create w, create x, create y and make 1 more change",
        ),
    ],
)
def test_changes_are_described_as_they_are(desk, steps, said):
    fill(desk.root, dict.fromkeys(["a", "docs/c.txt", "docs/.env", "docs/.cache/x"], "text\n"))
    assert describe(preview(desk.stage(*steps)), done=False).en == said
