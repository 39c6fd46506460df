"""Applies a set of path changes by renames alone, so that it can be rolled back at any point.

New contents are first built in a scratch folder inside the workspace, where a rename is atomic.
Whatever leaves the workspace is renamed into that folder too. Rolling back therefore needs no
free space and no other disk.
"""

import errno
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, count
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


class Transaction:
    def __init__(self, workspace: Workspace, commit_id: str, entries: list[Entry]) -> None:
        self.entries = entries
        self._workspace = workspace
        self._scratch = workspace.root / f".sayso-{commit_id}"

    def prepare(self, stage: Stage, backups: Path) -> None:
        """Builds the new contents and copies what would be lost, touching no user file."""
        self._scratch.mkdir(mode=0o700)
        backups.mkdir(parents=True)
        moves = stage.moves()
        moved_away = set(moves.values())
        for number, (path, node) in enumerate(sorted(stage.nodes.items())):
            entry = Entry(
                path=path, before=stage.seen[path], after=None, moved_from=moves.get(path)
            )
            new = self._scratch / f"new-{number}"
            if isinstance(node, Folder):
                _make_folder(new, node.mode)
                entry.after = FOLDER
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
            if entry.before:
                old = self._file(entry).rename(self._scratch / f"old-{number}")
                # Checked once it is out of reach, so that no last-moment edit is lost.
                if fingerprint(old) != entry.before or _holds_files(old):
                    raise OSError(errno.EBUSY, f"{entry.path} changed during the commit")
        (self._scratch / "cleared").touch()
        for entry, new in self._arrivals():
            if os.path.lexists(self._file(entry)):
                raise OSError(errno.EEXIST, f"{entry.path} appeared during the commit")
            new.rename(self._file(entry))
        _flush_folders({self._file(entry).parent for entry in self.entries})

    def roll_back(self) -> None:
        """Safe to repeat. A file that the user has changed since stays, beside the old one."""
        if (cleared := self._scratch / "cleared").exists():
            untouched = [
                (self._file(entry), new)
                for entry, new in self._arrivals()
                if not os.path.lexists(new) and inspect(self._workspace, entry.path) == entry.after
            ]
            for file, new in reversed(untouched):
                if not _holds_files(file):
                    file.rename(new)
            cleared.unlink()
        for number, entry in enumerate(self.entries):
            if os.path.lexists(old := self._scratch / f"old-{number}"):
                self._put_back(old, self._file(entry))

    def clean_up(self) -> None:
        if self._scratch.exists():
            remove_tree(self._scratch)

    def _file(self, entry: Entry) -> Path:
        return self._workspace.root / entry.path

    def _arrivals(self) -> list[tuple[Entry, Path]]:
        """The entries that get new content, and where it waits."""
        numbers = {entry.path: number for number, entry in enumerate(self.entries)}
        arrivals = []
        for number, entry in enumerate(self.entries):
            if entry.moved_from and entry.after != FOLDER:
                arrivals.append((entry, self._scratch / f"old-{numbers[entry.moved_from]}"))
            elif entry.after:
                arrivals.append((entry, self._scratch / f"new-{number}"))
        return arrivals

    def _put_back(self, old: Path, file: Path) -> None:
        if _is_folder(old) and _is_folder(file) and not _holds_files(old):
            return  # the user has made the folder again
        if Path(os.path.realpath(file.parent)) != file.parent or not file.parent.is_dir():
            file = self._workspace.root / file.name
        spare = (file.with_stem(f"{file.stem[:50]}_recovered_{number}") for number in count(1))
        old.rename(next(name for name in chain([file], spare) if not os.path.lexists(name)))


def remove_tree(folder: Path) -> None:
    """Removes a flat folder of ours, read-only files included, which Windows would refuse."""
    for file in folder.iterdir():
        if os.name == "nt" and not file.is_symlink():
            file.chmod(stat.S_IWRITE)
        if _is_folder(file):
            file.rmdir()
        else:
            file.unlink()
    folder.rmdir()


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _holds_files(path: Path) -> bool:
    return _is_folder(path) and any(path.iterdir())


def _build(node: Written | Stored, file: Path) -> None:
    if isinstance(node, Stored) and node.file.is_symlink():
        file.symlink_to(os.readlink(node.file))
        return
    with file.open("xb") as target:
        if copied := node.after if isinstance(node, Written) else node.file:
            with copied.open("rb") as source:
                shutil.copyfileobj(source, target)
        if isinstance(node, Written):
            target.write(node.data)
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
