"""Random chains of every staged action, checked against the disk."""

import tempfile
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from executors.errors import NeedsInput, Refused
from executors.preview import preview
from tests.fakes import ScriptedModel
from tests.workspace.desk import Desk, fill, patched, snapshot

FILES = {
    "a.txt": "one\ntwo\nthree\n",
    "b.txt": "two\nno ending",
    "run.sh": "#!/bin/sh\necho two\n",
    "d/a.txt": "inner two\n",
    "d/.hidden": "hidden\n",
    "d/e/c.txt": "",
    "f/b.txt": "other\n",
}
path = st.sampled_from([*FILES, "A.txt", "n.txt", "d", "d/e", "f", "g", "g/a.txt", "link", "*.txt"])


def step(intent, **parameters):
    return st.tuples(st.just(intent), st.fixed_dictionaries({"path": path, **parameters}))


words = st.sampled_from(["two", "one", "new\nlines"])
steps = st.one_of(
    step("create_file", content=words, overwrite=st.booleans()),
    step("create_folder"),
    step("write_code", task=st.just("count"), overwrite=st.booleans(), append=st.booleans()),
    step("append_text", content=words, at_top=st.booleans()),
    step("edit_file", old=words, new=words | st.just("")),
    step("move_file", destination=path, overwrite=st.booleans()),
    step("move_file", folder=path),
    step("copy_file", destination=path, overwrite=st.booleans()),
    step("delete_file"),
)


def stage_what_works(desk, chain):
    kept, stage = [], desk.stage()
    for candidate in chain:
        with suppress(Refused, NeedsInput):
            stage = desk.stage(*kept, candidate, model=ScriptedModel(*["count = 1"] * 20))
            kept.append(candidate)
    return stage


def content(state, path):
    return state[path][1]


def check_preview(changes, before, after):
    """Builds the new state from the preview alone, as far as it claims to tell."""
    named = [(change, name) for change in changes for name in (change.path, change.source)]
    for path in before.keys() | after.keys():
        if before.get(path) != after.get(path):
            assert any(
                path == name or (change.is_folder and path.startswith(f"{name}/"))
                for change, name in named
            ), path
    for change in changes:
        if change.is_folder:
            inside = (before if change.kind == "delete" else after).items()
            files = [p for p, it in inside if p.startswith(f"{change.path}/") and it[1] is not None]
            assert change.files <= len(files)
        elif change.source:
            assert after[change.path] == before[change.source]
        elif change.kind != "delete" and "not shown" not in change.diff:
            old = content(before, change.path) if change.kind == "edit" else b""
            assert patched(old.decode(), change.diff).encode() == content(after, change.path)


def take_back(desk, *, redo):
    before, stage = snapshot(desk.root), desk.stage(("undo", {"redo": redo}))
    changes = preview(stage)
    desk.commit(stage)
    check_preview(changes, before, snapshot(desk.root))
    return snapshot(desk.root)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(steps, min_size=3, max_size=8), min_size=1, max_size=3))
def test_previews_are_true_and_undo_and_redo_restore_every_byte_and_mode(commands):
    with tempfile.TemporaryDirectory() as folder:
        with Desk(folder) as desk:
            fill(desk.root, FILES)
            for name, mode in {"run.sh": 0o755, "b.txt": 0o600, "d": 0o750}.items():
                (desk.root / name).chmod(mode)
            (desk.root / "link").symlink_to("b.txt")
            states = [snapshot(desk.root)]
            for chain in commands:
                stage = stage_what_works(desk, chain)
                changes = preview(stage)
                assert snapshot(desk.root) == states[-1]
                if stage.nodes:
                    desk.commit(stage)
                    states.append(snapshot(desk.root))
                    check_preview(changes, *states[-2:])
        with Desk(folder) as restarted:
            for state in states[-2::-1]:
                assert take_back(restarted, redo=False) == state
            for state in states[1:]:
                assert take_back(restarted, redo=True) == state
