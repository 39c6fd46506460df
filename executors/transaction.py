"""Applies a set of path changes by renames alone, so that it can be rolled back at any point.

New contents are first built in a scratch folder inside the workspace, where a rename is atomic.
Whatever leaves the workspace is renamed into that folder too. Rolling back therefore needs no
free space and no other disk.
"""

import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from executors.fingerprint import FOLDER, Fingerprint, fingerprint, inspect
from executors.stage import Folder, Stage, Stored, Written
from executors.workspace import Workspace


class Entry(BaseModel):
    """One path of a commit."""

    path: str
    before: Fingerprint | None
    after: Fingerprint | None
    moved_from: str | None = None
    old_folder_mode: int | None = None
    new_folder_mode: int | None = None


class Transaction:
    def __init__(self, workspace: Workspace, commit_id: str, entries: list[Entry]) -> None:
        self.entries = entries
        self._workspace = workspace
        self._scratch = workspace.root / f".sayso-{commit_id}"

    def prepare(self, stage: Stage, backups: Path) -> None:
        """Builds the new contents and copies what would be lost, touching no user file."""
        self._scratch.mkdir()
        backups.mkdir(parents=True)
        moves = stage.moves()
        moved_away = set(moves.values())
        for number, (path, node) in enumerate(sorted(stage.nodes.items())):
            entry = Entry(
                path=path, before=stage.seen[path], after=None, moved_from=moves.get(path)
            )
            new = self._scratch / f"new-{number}"
            if isinstance(node, Folder):
                entry.after, entry.new_folder_mode = FOLDER, node.mode
                entry.moved_from = node.source if node.source in stage.nodes else None
            elif entry.moved_from:
                entry.after = stage.seen[entry.moved_from]
            elif node:
                _build(node, new)
                entry.after = fingerprint(new)
            if entry.before == FOLDER:
                entry.old_folder_mode = self._file(entry).stat().st_mode
            elif entry.before and path not in moved_away:
                _build(Stored(self._file(entry)), backups / str(number))
            self.entries.append(entry)
        _flush_folders([self._scratch, backups, backups.parent])

    def apply(self) -> None:
        for number, entry in reversed(list(enumerate(self.entries))):
            if entry.before == FOLDER:
                self._file(entry).rmdir()
            elif entry.before:
                self._file(entry).rename(self._scratch / f"old-{number}")
        (self._scratch / "cleared").touch()
        for entry, new in zip(self.entries, self._arrivals(), strict=True):
            if entry.after == FOLDER:
                _make_folder(self._file(entry), entry.new_folder_mode)
            elif entry.after:
                if os.path.lexists(self._file(entry)):
                    raise FileExistsError(f"{entry.path} appeared during the commit")
                new.rename(self._file(entry))
        _flush_folders({self._file(entry).parent for entry in self.entries})

    def roll_back(self) -> None:
        """Safe to repeat. A file that the user has changed since stays, beside the old one."""
        if (cleared := self._scratch / "cleared").exists():
            for entry, new in reversed(list(zip(self.entries, self._arrivals(), strict=True))):
                if entry.after is None or inspect(self._workspace, entry.path) != entry.after:
                    continue
                if entry.after == FOLDER:
                    with suppress(OSError):  # the user has put something in it
                        self._file(entry).rmdir()
                elif not os.path.lexists(new):
                    self._file(entry).rename(new)
            cleared.unlink()
        for number, entry in enumerate(self.entries):
            file, old = self._file(entry), self._scratch / f"old-{number}"
            if entry.before == FOLDER and not os.path.lexists(file):
                _make_folder(file, entry.old_folder_mode)
            elif os.path.lexists(old):
                if Path(os.path.realpath(file.parent)) != file.parent or not file.parent.is_dir():
                    file = self._workspace.root / file.name
                while os.path.lexists(file):
                    file = file.with_stem(f"{file.stem}_recovered")
                old.rename(file)

    def clean_up(self) -> None:
        if self._scratch.exists():
            remove_tree(self._scratch)

    def _file(self, entry: Entry) -> Path:
        return self._workspace.root / entry.path

    def _arrivals(self) -> list[Path]:
        """Where each entry's new content waits."""
        numbers = {entry.path: number for number, entry in enumerate(self.entries)}
        return [
            self._scratch / (f"old-{numbers[e.moved_from]}" if e.moved_from else f"new-{number}")
            for number, e in enumerate(self.entries)
        ]


def remove_tree(folder: Path) -> None:
    """Removes a flat folder of ours, read-only files included, which Windows would refuse."""
    for file in folder.iterdir():
        if os.name == "nt" and not file.is_symlink():
            file.chmod(stat.S_IWRITE)
        file.unlink()
    folder.rmdir()


def _build(node: Written | Stored, file: Path) -> None:
    if isinstance(node, Stored) and node.file.is_symlink():
        file.symlink_to(os.readlink(node.file))
        return
    with file.open("xb") as target:
        if isinstance(node, Written):
            target.write(node.data)
        else:
            with node.file.open("rb") as source:
                shutil.copyfileobj(source, target)
        target.flush()
        os.fsync(target.fileno())
    if isinstance(node, Stored):
        shutil.copystat(node.file, file)
    elif node.mode is not None:
        file.chmod(stat.S_IMODE(node.mode))


def _make_folder(folder: Path, mode: int | None) -> None:
    folder.mkdir()
    if mode is not None:
        folder.chmod(stat.S_IMODE(mode) | stat.S_IRWXU)


def _flush_folders(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):  # Windows cannot open folders, and removed ones are gone
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
