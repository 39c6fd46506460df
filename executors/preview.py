"""What a stage would change, as people are shown it before they approve."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from executors.diff import at_the_end, unified
from executors.errors import Phrase, Refused
from executors.fingerprint import FOLDER
from executors.stage import MAX_TEXT_BYTES, Folder, Node, Stage, Stored, Written
from executors.text_files import TextFile, decode, end_of
from executors.workspace import parents

# What a command only deletes is named in any case, and shown where that stays readable.
_MOST_DELETIONS_SHOWN = 50
_LARGEST_DELETION_SHOWN_BYTES = 1_000_000


class Change(BaseModel):
    kind: Literal["create", "edit", "delete", "move", "copy"]
    path: str
    source: str | None = None
    diff: str = ""
    is_folder: bool = False
    files: int = Field(
        default=0, description="How many files go with a folder, hidden ones included."
    )
    hidden_files: int = 0
    replaces: bool = Field(
        default=False, description="A moved or copied file takes another's place."
    )

    @property
    def line_counts(self) -> tuple[int, int]:
        """Lines added and removed. Both are 0 for a shortened diff, whose counts would be low."""
        lines = self.diff.split("\n")
        if any(line.endswith("not shown @@") for line in lines):
            return 0, 0
        added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
        return added, removed


def preview(stage: Stage) -> list[Change]:
    """One change a path, except that a folder stands for all that goes along with it."""
    shown: list[Change] = []
    folders: dict[tuple[str, str], Change] = {}
    for change in _changes(stage):
        around = (folders.get((change.kind, folder)) for folder in parents(change.path))
        whole = next((folder for folder in around if folder and _covers(folder, change)), None)
        if not whole:
            shown.append(change)
            if change.is_folder:
                folders[change.kind, change.path] = change
        elif not change.is_folder:
            whole.files += 1
            whole.hidden_files += "/." in change.path[len(whole.path) :]
    deletions = [change for change in shown if change.kind == "delete" and not change.is_folder]
    for change in deletions[:_MOST_DELETIONS_SHOWN]:
        change.diff = _diff(stage, change, _LARGEST_DELETION_SHOWN_BYTES)
    for change in shown:
        if not change.is_folder and (change.kind in ("create", "edit") or change.replaces):
            change.diff = _diff(stage, change, MAX_TEXT_BYTES)
    return shown


def _changes(stage: Stage) -> Iterator[Change]:
    # Where the old place is written anew, the user sees a copy and an edit.
    moves = {
        path: source
        for path, source in stage.moves().items()
        if not isinstance(stage.nodes[source], Written)
    } | {
        path: node.source
        for path, node in stage.nodes.items()
        if isinstance(node, Folder) and node.source and node.source in stage.nodes
    }
    moved_away = set(moves.values())
    for path, node in sorted(stage.nodes.items()):
        before, is_folder = stage.seen[path], isinstance(node, Folder)
        overwrites = bool(before and node) and not is_folder and before != FOLDER
        if before and not overwrites and path not in moved_away:
            yield Change(kind="delete", path=path, is_folder=before == FOLDER)
        if isinstance(node, Folder | Stored) and node.source:
            yield Change(
                kind="move" if path in moves else "copy",
                path=path,
                source=node.source,
                is_folder=is_folder,
                replaces=overwrites and path not in moved_away,
            )
        elif node:
            is_edit = overwrites and path not in moved_away
            yield Change(kind="edit" if is_edit else "create", path=path, is_folder=is_folder)


def _covers(folder: Change, change: Change) -> bool:
    """Whether a change is only part of what happens to a whole folder."""
    inner = change.path[len(folder.path) :]
    follows = change.source == f"{folder.source}{inner}" and not change.replaces
    return change.kind == "delete" or follows


def _diff(stage: Stage, change: Change, most_bytes: int) -> str:
    old = None if change.kind == "create" else Stored(stage.workspace.root / change.path)
    new = None if change.kind == "delete" else stage.nodes[change.path]
    if (
        old
        and isinstance(new, Written)
        and new.after == old.file
        and (end := end_of(old.file, change.path))
    ):
        return at_the_end(end.lines, TextFile(end.path, end.text + new.data.decode()).lines)
    before, after = (_lines(change.path, node, most_bytes) for node in (old, new))
    notes = [
        f"@@ the {which} content is a link, not text or too large, and is not shown @@"
        for which, lines in (("old", before), ("new", after))
        if lines is None and change.kind != "delete"
    ]
    return "\n".join(filter(None, [*notes, unified(before or [], after or [])]))


def _lines(path: str, node: Node | None, most_bytes: int) -> list[str] | None:
    """None for what cannot be shown."""
    if not isinstance(node, Written | Stored):
        return []
    if isinstance(node, Stored) and (
        node.file.is_symlink() or node.file.stat().st_size > most_bytes
    ):
        return None
    try:
        return decode(node.read(), path).lines
    except Refused:
        return None


_VERBS = {
    "create": ("create", "created", "创建"),
    "edit": ("edit", "edited", "修改"),
    "delete": ("delete", "deleted", "删除"),
    "move": ("move", "moved", "移动到"),
    "rename": ("rename", "renamed", "重命名为"),
    "copy": ("copy", "copied", "复制为"),
}
_MOST_NAMED = 4


def describe(changes: Sequence[Change], *, done: bool) -> Phrase:
    """A clause such as "create a.txt and delete b.txt", in the past tense once it is done."""
    parts = [_describe(change, done) for change in changes[:_MOST_NAMED]]
    if more := len(changes[_MOST_NAMED:]):
        rest = f"{'made' if done else 'make'} {more:,} more change{'s' * (more > 1)}"
        parts.append(Phrase(rest, f"另有 {more} 项"))
    *first, last = (part.en for part in parts)
    english = f"{', '.join(first)} and {last}" if first else last
    return Phrase(english, "，".join(part.zh for part in parts))


def _describe(change: Change, done: bool) -> Phrase:
    source = change.source or ""
    renamed = change.kind == "move" and posixpath.dirname(source) == posixpath.dirname(change.path)
    present, past, verb = _VERBS["rename" if renamed else change.kind]
    noun = Phrase("the folder ", "文件夹") if change.is_folder else Phrase("", "")
    en = f"{past if done else present} {noun.en}{source and f'{source} to '}{change.path}"
    zh = (
        f"把{noun.zh} {source} {verb} {change.path}" if source else f"{verb}{noun.zh} {change.path}"
    )
    if change.files:
        en += f" with {change.files:,} file{'s' * (change.files > 1)}"
        zh += f"（含 {change.files} 个文件）"
    if change.hidden_files:
        en += f" ({change.hidden_files} hidden)"
        zh += f"（其中 {change.hidden_files} 个是隐藏文件）"
    if change.replaces:
        en += ", replacing it"
        zh += "（覆盖原文件）"
    return Phrase(en, zh)
