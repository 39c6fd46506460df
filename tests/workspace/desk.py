"""A workspace with its journal, for tests that need no runtime."""

import os
import re
import stat
from pathlib import Path
from types import SimpleNamespace

from executors.action import Context
from executors.chain import Chain, Watcher
from executors.journal import Journal
from executors.plan import Memory, Step
from executors.preview import describe, preview
from executors.stage import Stage
from executors.workspace import Workspace

NOTHING_REMEMBERED = SimpleNamespace(long_memory=SimpleNamespace(facts=lambda _about: []))


class Desk:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.workspace = Workspace(self.folder / "workspace")
        self.root = self.workspace.root
        self.journal = Journal(self.workspace, self.folder / "state", self.folder / "lock")

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.journal.close()

    def stage(self, *steps, model=None):
        context = Context(
            Stage(self.workspace),
            self.journal,
            model,
            "session",
            "en",
            Memory(),
            [],
            NOTHING_REMEMBERED,
        )
        ready = [Step(intent=intent, parameters=parameters) for intent, parameters in steps]
        Chain(ready, Memory()).run(context, Watcher(lambda *_: None, lambda *_: None))
        return context.stage

    def commit(self, stage):
        return self.journal.commit(stage, "session", describe(preview(stage), done=True))

    def do(self, *steps):
        return self.commit(self.stage(*steps))


def fill(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)


def snapshot(root):
    """Every path below the root, with its mode and its bytes, link target or None."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in folders + files):
            mode = path.lstat().st_mode
            if stat.S_ISLNK(mode):
                content = os.readlink(path)
            else:
                content = path.read_bytes() if stat.S_ISREG(mode) else None
            found[path.relative_to(root).as_posix()] = mode, content
    return found


def patched(text, diff):
    """Applies a unified diff strictly: its context and its line numbers must fit."""
    old, new, at = re.findall(r".*\n|.+", text), [], 0
    for entry in re.findall(r"^[^\\\n].*(?:\n\\.*)?", diff, re.MULTILINE):
        if header := re.fullmatch(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@", entry):
            old_line, old_count, new_line, new_count = map(int, header.groups())
            start = old_line - bool(old_count)
            new, at = new + old[at:start], start
            assert len(new) == new_line - bool(new_count)
            continue
        line, no_newline, _ = entry[1:].partition("\n")
        line += "" if no_newline else "\n"
        if entry[0] != "+":
            assert old[at] == line
            at += 1
        if entry[0] != "-":
            new.append(line)
    return "".join(new + old[at:])
