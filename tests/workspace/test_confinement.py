import tempfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from executors.errors import NeedsInput, Refused
from executors.preview import preview
from tests.workspace.desk import Desk, fill, snapshot

SECRET = "outside words"
NAMES = "a.txt A.TXT docs Docs new .. . .git .GIT config out out.txt gone.txt repo in loop ~ *"
paths = st.builds(
    lambda start, names, slash: start + slash.join(names),
    st.sampled_from(["", "", "", "/", "{root}/", "{outside}/", "C:/"]),
    st.lists(st.sampled_from([*NAMES.split(), "outside", "secret.txt"]), min_size=1, max_size=3),
    st.sampled_from(["/", "/", "\\"]),
)


def furnish(desk):
    outside = desk.folder / "outside"
    fill(outside, {"secret.txt": SECRET})
    fill(desk.root, {"a.txt": "words\n", "docs/a.txt": "words\n", ".git/config": "words\n"})
    links = {"out": outside, "out.txt": "../outside/secret.txt", "gone.txt": outside / "gone.txt"}
    for name, target in (links | {"repo": ".git", "in": "docs", "loop": "loop"}).items():
        (desk.root / name).symlink_to(target)
    return outside


def steps_on(one, other):
    return [
        ("create_file", {"path": one, "content": "x", "overwrite": True}),
        ("create_file", {"path": other, "folder": one}),
        ("create_folder", {"path": one}),
        ("append_text", {"path": one, "content": "x"}),
        ("edit_file", {"path": one, "clear": True}),
        ("read_file", {"path": one}),
        ("search_files", {"query": "words", "folder": one}),
        ("copy_file", {"path": one, "destination": other, "overwrite": True}),
        ("move_file", {"path": one, "destination": other, "overwrite": True}),
        ("move_file", {"path": "a.txt", "folder": one}),
        ("delete_file", {"path": one}),
    ]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(paths, paths, st.lists(st.integers(0, 10), min_size=1, max_size=6))
def test_no_path_reaches_outside_or_into_git(one, other, picks):
    with tempfile.TemporaryDirectory() as folder, Desk(folder) as desk:
        outside = furnish(desk)
        guarded = snapshot(outside), snapshot(desk.root / ".git")
        steps = steps_on(*(path.format(root=desk.root, outside=outside) for path in (one, other)))
        for pick in picks:
            with suppress(Refused, NeedsInput):
                stage = desk.stage(steps[pick])
                assert SECRET not in repr(preview(stage))
                assert not any(path.startswith(("/", "..")) for path in stage.seen)
                if stage.nodes:
                    desk.commit(stage)
        assert (snapshot(outside), snapshot(desk.root / ".git")) == guarded
        assert SECRET not in repr(snapshot(desk.root))
        assert {"workspace", "outside", "state", "lock"} >= {p.name for p in desk.folder.iterdir()}


@pytest.mark.parametrize(
    "path",
    "../x.txt docs/../../x.txt ..\\x.txt {outside}/x.txt {root}_beside/x.txt ~/x.txt C:\\x.txt "
    "$HOME/x.txt out/x.txt OUT/secret.txt out.txt gone.txt".split(),
)
@pytest.mark.parametrize("intent", ["create_file", "append_text", "read_file", "create_folder"])
def test_an_outside_path_is_refused_not_renamed(desk, intent, path):
    path = path.format(outside=furnish(desk), root=desk.root)
    with pytest.raises(Refused, match="outside the workspace"):
        desk.stage((intent, {"path": path}))


@pytest.mark.parametrize("path", [".git/config", ".GIT/new", "repo/config", "docs/.git/x", ".git."])
def test_nothing_is_written_under_git(desk, path):
    furnish(desk)
    with pytest.raises(Refused, match="belongs to Git"):
        desk.stage(("append_text", {"path": path, "content": "x"}))


def test_a_folder_that_holds_a_repository_is_not_deleted(desk):
    fill(desk.root, {"project/.git/HEAD": "ref"})
    with pytest.raises(Refused, match="belongs to Git"):
        desk.stage(("delete_file", {"path": "project"}))


@pytest.mark.parametrize("path", [".", "*", "docs/.."])
def test_the_workspace_itself_is_not_deleted(desk, path):
    furnish(desk)
    with pytest.raises(Refused, match="as a whole"):
        desk.stage(("delete_file", {"path": path}))


def test_inside_links_and_absolute_paths_name_the_real_file(desk):
    furnish(desk)
    for path in "in/a.txt", f"{desk.root}/docs/a.txt", "DOCS/A.txt":
        stage = desk.stage(("append_text", {"path": path, "content": "x"}))
        assert list(stage.nodes) == ["docs/a.txt"]


def test_deleting_a_link_spares_its_target(desk):
    outside = furnish(desk)
    desk.do(("delete_file", {"path": "out"}))
    assert not (desk.root / "out").is_symlink()
    assert (outside / "secret.txt").read_text() == SECRET


def test_a_link_moved_by_the_same_command_is_not_followed(desk):
    furnish(desk)
    with pytest.raises(Refused, match="link"):
        desk.stage(
            ("move_file", {"path": "out.txt", "destination": "b.txt"}),
            ("read_file", {"path": "b.txt"}),
        )


def test_a_folder_swapped_for_a_link_after_the_preview_stops_the_commit(desk):
    outside = furnish(desk)
    stage = desk.stage(("create_file", {"path": "docs/new.txt"}))
    (desk.root / "docs").rename(desk.root / "old")
    (desk.root / "docs").symlink_to(outside)
    with pytest.raises(Refused, match="changed after the preview"):
        desk.commit(stage)
    assert list(snapshot(outside)) == ["secret.txt"]


def test_names_that_differ_in_case_count_as_the_same(desk):
    fill(desk.root, {"Notes.txt": "mine", "b.txt": "b"})
    stage = desk.stage(*[("create_file", {"path": n}) for n in ("notes.txt", "x.txt", "X.txt")])
    assert list(stage.nodes) == ["Notes_2.txt", "x.txt", "x_2.txt"]
    with pytest.raises(Refused, match="already exists"):
        desk.stage(("move_file", {"path": "b.txt", "destination": "NOTES.txt"}))


@pytest.mark.parametrize("path", ["a\0b.txt", "x" * 300, "a/" * 100 + "b.txt"])
def test_an_unusable_name_is_refused(desk, path):
    with pytest.raises(Refused, match=r"usable|too long"):
        desk.stage(("create_file", {"path": path}))
