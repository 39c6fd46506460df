"""What is at a path, exactly enough to tell whether it has changed."""

import hashlib
import os
import stat
from pathlib import Path
from typing import Literal, NamedTuple

from executors.errors import Refused
from executors.workspace import Workspace

HASHED_UP_TO_BYTES = 4_000_000


class Fingerprint(NamedTuple):
    kind: Literal["file", "folder", "link"]
    size: int = 0
    content: str = ""
    """A hash; for a large file its modification time, and for a link its target."""
    mode: int = 0


FOLDER = Fingerprint("folder")


def fingerprint(path: Path) -> Fingerprint | None:
    try:
        status = path.lstat()
    except FileNotFoundError, NotADirectoryError:
        return None
    if stat.S_ISDIR(status.st_mode):
        return FOLDER
    if stat.S_ISLNK(status.st_mode):
        return Fingerprint("link", 0, os.readlink(path))
    if not stat.S_ISREG(status.st_mode):
        raise Refused(f"{path.name} is not an ordinary file.", f"{path.name} 不是普通文件。")
    is_large = status.st_size > HASHED_UP_TO_BYTES
    content = str(status.st_mtime_ns) if is_large else hashlib.sha256(path.read_bytes()).hexdigest()
    return Fingerprint("file", status.st_size, content, stat.S_IMODE(status.st_mode))


def inspect(workspace: Workspace, path: str) -> Fingerprint | None:
    """Nothing is at a path that differs in case from the real one, or leads through a link."""
    folder = ""
    *names, last = path.split("/")
    for name in names:
        if not workspace.listings.of(folder).is_folder.get(name):
            return None
        folder = f"{folder}/{name}".lstrip("/")
    if path and last not in workspace.listings.of(folder).is_folder:
        return None
    return fingerprint(workspace.root / path)


def stamp_of(path: str | Path) -> str:
    """Empty for what is gone or is no plain file. A link may lead anywhere, so none is followed."""
    try:
        status = os.lstat(path)
    except OSError:
        return ""
    is_plain = stat.S_ISREG(status.st_mode)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" * is_plain
