"""A view of the workspace with changes laid over it. Nothing here writes to disk."""

import posixpath
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pathvalidate import is_valid_filename

from executors.errors import Refused
from executors.fingerprint import FOLDER, HASHED_UP_TO_BYTES, Fingerprint, inspect
from executors.listing import fold
from executors.text_files import TextFile, decode, end_of
from executors.workspace import Workspace, is_under, parents

MAX_TEXT_BYTES = 100_000_000
MAX_STAGED_PATHS = 50_000  # a move counts both of its ends


@dataclass(frozen=True)
class Folder:
    mode: int | None = None
    source: str | None = None


@dataclass(frozen=True)
class Written:
    data: bytes
    mode: int | None = None
    after: Path | None = None
    """A large file whose bytes come first. It is not read before the commit, unless a step asks."""

    def read(self) -> bytes:
        return (self.after.read_bytes() if self.after else b"") + self.data


@dataclass(frozen=True)
class Stored:
    """A file or link that is already on disk: in the workspace at `source`, or a backup."""

    file: Path
    source: str | None = None

    def read(self) -> bytes:
        return self.file.read_bytes()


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
        self._listed: dict[str, set[str]] = {}
        """The names in each folder that was taken as a whole."""
        self._staged_in: defaultdict[str, set[str]] = defaultdict(set)
        self._spellings: dict[str, str] = {}

    def confine(self, path: str, *, follow_link: bool = True) -> str:
        """Like `Workspace.confine`, and staged names count as if they were on disk."""
        real = self.workspace.confine(path, follow_link=follow_link)
        for known in real, *reversed(parents(real)):
            staged = self._spellings.get(fold(known), "")
            if self.nodes.get(staged) and not self.exists(known):
                return staged + real[len(known) :]
        return real

    def check_unchanged(self) -> None:
        """Refuses if anything that the staged work rests on has changed on disk."""
        for path, seen in self.seen.items():
            if inspect(self.workspace, path) != seen or (
                path in self._listed and self._listed[path] != self._names_in(path)
            ):
                raise Refused(
                    f"{path} changed after the preview, so nothing was done. Ask again.",
                    f"{path} 在预览之后变了，所以什么都没做。请再说一次。",
                )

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
            case Written(data, _, after):
                return len(data) + (after.stat().st_size if after else 0)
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
            raise Refused(f"{path} is a link that I can't follow.", f"无法跟随链接 {path}。")
        if self.size(path) > MAX_TEXT_BYTES:
            limit = f"{MAX_TEXT_BYTES // 10**6} MB"
            raise Refused(f"{path} is over the {limit} limit for text.", f"{path} 超过了 {limit}。")
        return decode(node.read(), path)

    def is_private(self, path: str) -> bool:
        """Whether a path is hidden or ignored, or was before this command moved or copied it."""
        node = self.nodes.get(path)
        source = node.source if isinstance(node, Stored) else None
        is_private = self.workspace.listings.is_private
        return is_private(path) or bool(source and is_private(source))

    def visible(self, folder: str = "") -> dict[str, bool]:
        """The paths under a folder that are neither hidden nor ignored, and which are folders."""
        entries: dict[str, bool] = {}
        for listing in self.workspace.listings.visible():
            entries |= dict.fromkeys(listing.folders, True) | dict.fromkeys(listing.files, False)
        for path, node in self.nodes.items():
            entries.pop(path, None)
            if node and not self.is_private(path):
                entries[path] = isinstance(node, Folder)
        return {path: is_folder for path, is_folder in entries.items() if is_under(path, folder)}

    def tree(self, path: str) -> list[str]:
        """The path and all that is inside it, hidden or not, parents first."""
        found = [path]
        for folder in found:
            inside = set(self._staged_in.get(folder, ()))
            if self.before(folder) == FOLDER:
                names = self._listed.setdefault(folder, self._names_in(folder))
                inside.update(posixpath.join(folder, name) for name in names)
            found += sorted(inside)
            self._check_size(len(found))
        return [known for known in found if self.exists(known)]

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
        self._check_new_names(path)
        mode = old.mode if isinstance(old, Written) else None
        if isinstance(old, Stored) and not old.file.is_symlink():
            mode = old.file.stat().st_mode
        self.put(path, Written(data, mode))

    def extend(self, path: str, text: str) -> bool:
        """Adds lines to a large file without reading it all, where its end tells how to."""
        node = self.node(path)
        is_as_on_disk = isinstance(node, Stored) and path not in self.nodes
        if not (is_as_on_disk and HASHED_UP_TO_BYTES < self.size(path) <= MAX_TEXT_BYTES):
            return False
        file = self.workspace.root / path
        end = end_of(file, path)
        if not end or not (text.isascii() or end.is_plainly_utf8):
            return False
        added = end.with_inserted(text)[len(end.text) :]
        self.put(path, Written(added.encode(), file.stat().st_mode, after=file))
        return True

    def make_folder(self, path: str) -> None:
        self._check_new_names(path)
        self.put(path, Folder())

    def copy(self, source: str, destination: str) -> None:
        self._check_new_names(destination)
        for path, node in [(path, self.node(path)) for path in self.tree(source)]:
            self.put(destination + path[len(source) :], node)

    def delete(self, path: str) -> None:
        self.workspace.check_writable(path)  # before the walk, which may be long
        for inside in reversed(self.tree(path)):
            self.put(inside, None)

    def put(self, path: str, node: Node | None) -> None:
        self.workspace.check_writable(path)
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
            self._staged_in[posixpath.dirname(path)].add(path)
            if node:
                self._spellings[fold(path)] = path
        self._check_size(len(self.nodes))

    def moves(self) -> dict[str, str]:
        """New path to old, for each file that leaves one place and arrives in another."""
        destinations = {
            node.source: path
            for path, node in self.nodes.items()
            if isinstance(node, Stored) and node.source is not None and node.source in self.nodes
        }
        return {path: source for source, path in destinations.items()}

    def _names_in(self, folder: str) -> set[str]:
        return set(self.workspace.listings.of(folder).is_folder)

    def _check_new_names(self, path: str) -> None:
        """Only names that the user chose: whatever was on disk must be able to move and return."""
        for new in *parents(path), path:
            name = posixpath.basename(new)
            if not self.exists(new) and not is_valid_filename(name, platform="auto"):
                raise Refused(f"{name} is not a valid name here.", f"{name} 不是有效的名字。")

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
