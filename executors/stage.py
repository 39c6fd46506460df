"""A view of the workspace with changes laid over it. Nothing here writes to disk."""

import posixpath
import time
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from executors.errors import Refused
from executors.fingerprint import FOLDER, Fingerprint, inspect
from executors.listing import fold
from executors.text_files import TextFile, decode
from executors.workspace import Workspace, is_under, parents

MAX_TEXT_BYTES = 100_000_000
MAX_STAGED_PATHS = 20_000


@dataclass(frozen=True)
class Folder:
    mode: int | None = None
    source: str | None = None


@dataclass(frozen=True)
class Written:
    data: bytes
    mode: int | None = None


@dataclass(frozen=True)
class Stored:
    """A file or link that is already on disk: in the workspace at `source`, or a backup."""

    file: Path
    source: str | None = None


Node = Folder | Written | Stored


def missing(path: str) -> Refused:
    return Refused(f"There is no {path} in the workspace.", f"工作区里没有 {path}。")


class Stage:
    """Its methods take paths that `confine` returned."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.nodes: dict[str, Node | None] = {}
        """What each changed path will hold; None removes it."""
        self.seen: dict[str, Fingerprint | None] = {}
        """Every path that was read or changed, as it was then. Approval is bound to these."""
        self.undoes: list[str] = []

    def confine(self, path: str, *, follow_link: bool = True) -> str:
        real = self.workspace.confine(path, follow_link=follow_link)
        staged = {fold(known): known for known, node in self.nodes.items() if node}
        for known in real, *reversed(parents(real)):
            if fold(known) in staged and not self.exists(known):
                return staged[fold(known)] + real[len(known) :]
        return real

    def before(self, path: str) -> Fingerprint | None:
        if path not in self.seen:
            self.seen[path] = inspect(self.workspace, path)
        return self.seen[path]

    def node(self, path: str) -> Node | None:
        return self.nodes[path] if path in self.nodes else self._on_disk(path)

    def exists(self, path: str) -> bool:
        return self.node(path) is not None

    def is_folder(self, path: str) -> bool:
        return isinstance(self.node(path), Folder)

    def size(self, path: str) -> int:
        match self.nodes.get(path) or Stored(self.workspace.root / path):
            case Written(data):
                return len(data)
            case Stored(file):
                return file.lstat().st_size
        return 0

    def modified(self, path: str) -> float:
        node = self.nodes.get(path) or Stored(self.workspace.root / path)
        return node.file.lstat().st_mtime if isinstance(node, Stored) else time.time()

    def read_text(self, path: str) -> TextFile:
        node = self.node(path)
        if node is None:
            raise missing(path)
        if isinstance(node, Folder):
            raise Refused(f"{path} is a folder, not a file.", f"{path} 是文件夹，不是文件。")
        if isinstance(node, Stored) and node.file.is_symlink():
            # A link that this command moved or copied was not there for `confine` to check.
            raise Refused(f"{path} is a link. Ask again once it is in place.")
        if self.size(path) > MAX_TEXT_BYTES:
            limit = f"{MAX_TEXT_BYTES // 10**6} MB"
            raise Refused(f"{path} is over the {limit} limit for text.", f"{path} 超过了 {limit}。")
        return decode(node.data if isinstance(node, Written) else node.file.read_bytes(), path)

    def visible(self, folder: str = "") -> dict[str, bool]:
        """The paths under a folder that are neither hidden nor ignored, and which are folders."""
        entries: dict[str, bool] = {}
        for listing in self.workspace.listings.visible():
            entries |= dict.fromkeys(listing.folders, True) | dict.fromkeys(listing.files, False)
        for path, node in self.nodes.items():
            source = (node.source if isinstance(node, Stored) else None) or ""
            was_unlisted = any(self.seen.get(old) and old not in entries for old in (path, source))
            if node and "/." not in f"/{path}" and not was_unlisted:
                entries[path] = isinstance(node, Folder)
        return {
            path: is_folder
            for path, is_folder in entries.items()
            if self.nodes.get(path, True) and is_under(path, folder)
        }

    def tree(self, path: str) -> list[str]:
        """The path and all that is inside it, hidden or not, parents first."""
        found = [path]
        for folder in found:
            if self.before(folder) == FOLDER:
                names = self.workspace.listings.of(folder).is_folder
                found += [posixpath.join(folder, name) for name in names]
            self._check_size(len(found))
        staged = (known for known in self.nodes if is_under(known, path))
        return [known for known in sorted({*found, *staged}) if self.exists(known)]

    def free_name(self, path: str) -> str:
        stem, extension = posixpath.splitext(path)
        numbered = (f"{stem}_{number}{extension}" for number in count(2))
        while self.exists(self.confine(path, follow_link=False)):
            path = next(numbered)
        return path

    def write(self, path: str, data: bytes) -> None:
        old = self.node(path)
        if isinstance(old, Folder):
            raise Refused(f"{path} is a folder, not a file.", f"{path} 是文件夹，不是文件。")
        mode = old.file.stat().st_mode if isinstance(old, Stored) else old.mode if old else None
        self.put(path, Written(data, mode))

    def copy(self, source: str, destination: str) -> None:
        for path, node in [(path, self.node(path)) for path in self.tree(source)]:
            self.put(destination + path[len(source) :], node)

    def delete(self, path: str) -> None:
        for inside in reversed(self.tree(path)):
            self.put(inside, None)

    def put(self, path: str, node: Node | None) -> None:
        self.workspace.check_writable(path, is_new=self.before(path) is None)
        for folder in parents(path) if node else ():
            if not self.exists(folder):
                self.put(folder, Folder())
            elif not self.is_folder(folder):
                raise Refused(f"{folder} is a file, not a folder.", f"{folder} 不是文件夹。")
        old = self._on_disk(path)
        if node == old or (isinstance(node, Folder) and isinstance(old, Folder)):
            self.nodes.pop(path, None)
        else:
            self.nodes[path] = node
        self._check_size(len(self.nodes))

    def moves(self) -> dict[str, str]:
        """New path to old, for each file that leaves one place and arrives in another."""
        destinations = {
            node.source: path
            for path, node in self.nodes.items()
            if isinstance(node, Stored) and node.source is not None and node.source in self.nodes
        }
        return {path: source for source, path in destinations.items()}

    def _on_disk(self, path: str) -> Node | None:
        found, file = self.before(path), self.workspace.root / path
        if found == FOLDER:
            return Folder(file.stat().st_mode, path)
        return Stored(file, path) if found else None

    @staticmethod
    def _check_size(paths: int) -> None:
        if paths > MAX_STAGED_PATHS:
            raise Refused(
                f"That is more than the {MAX_STAGED_PATHS:,} paths that one command may change.",
                f"一条命令最多改动 {MAX_STAGED_PATHS:,} 个路径。",
            )
