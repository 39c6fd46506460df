"""What a stage would change, as people are shown it before they approve."""

import difflib
import posixpath
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from executors.errors import Phrase, Refused
from executors.fingerprint import FOLDER
from executors.stage import Folder, Node, Stage, Stored, Written
from executors.text_files import decode, plain_newlines
from executors.workspace import parents

MAX_DIFF_LINES = 5000
_CONTEXT_LINES = 3
_MAX_SHOWN_BYTES = 1_000_000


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


def preview(stage: Stage) -> list[Change]:
    moves = stage.moves()
    folder_sources = _folder_sources(stage)
    moved_away = {*moves.values(), *(s for s in folder_sources.values() if s in stage.nodes)}
    shown: dict[str, Change] = {}
    for path, node in sorted(stage.nodes.items()):
        if node is None and path in moved_away:
            continue
        before = stage.seen[path]
        source = node.source if isinstance(node, Stored) else folder_sources.get(path)
        change = Change(kind="edit" if before else "create", path=path, source=source)
        change.is_folder = isinstance(node, Folder) if node else before == FOLDER
        if node is None:
            change.kind = "delete"
        elif source:
            is_move = path in moves or (change.is_folder and source in moved_away)
            change.kind, change.replaces = "move" if is_move else "copy", before is not None
        whole = next(
            (shown[p] for p in parents(path) if p in shown and _covers(shown[p], change)), None
        )
        if whole and not change.is_folder:
            whole.files += 1
            whole.hidden_files += "/." in path[len(whole.path) :]
        elif not whole:
            if not change.is_folder and (not source or change.replaces):
                old = Stored(stage.workspace.root / path) if before and before != FOLDER else None
                change.diff = _diff(path, old, node)
            shown[path] = change
    return list(shown.values())


def _folder_sources(stage: Stage) -> dict[str, str]:
    return {
        path: node.source
        for path, node in stage.nodes.items()
        if isinstance(node, Folder) and node.source
    }


def _covers(folder: Change, change: Change) -> bool:
    """Whether a change is only part of what happens to a whole folder."""
    if folder.kind != change.kind or change.replaces:
        return False
    inner = change.path[len(folder.path) :]
    return change.kind == "delete" or change.source == f"{folder.source}{inner}"


def _diff(path: str, old: Node | None, new: Node | None) -> str:
    try:
        limit = None if isinstance(new, Written) else _MAX_SHOWN_BYTES
        before, after = _lines(path, old, limit), _lines(path, new, limit)
    except Refused:
        return ""
    # difflib is quadratic, so it gets only the part between the first and last difference.
    start = max(0, _shared(before, after) - _CONTEXT_LINES)
    end = max(0, _shared(before[start:][::-1], after[start:][::-1]) - 2 * _CONTEXT_LINES)
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    matcher = difflib.SequenceMatcher(None, before[:MAX_DIFF_LINES], after[:MAX_DIFF_LINES])
    lines = []
    for group in matcher.get_grouped_opcodes(_CONTEXT_LINES):
        old_range = _range(start + group[0][1], start + group[-1][2])
        lines.append(f"@@ -{old_range} +{_range(start + group[0][3], start + group[-1][4])} @@")
        for tag, old_from, old_to, new_from, new_to in group:
            lines += [(" " if tag == "equal" else "-") + line for line in before[old_from:old_to]]
            lines += [f"+{line}" for line in after[new_from:new_to] if tag != "equal"]
    if (more := max(len(before), len(after)) - MAX_DIFF_LINES) > 0:
        lines.append(f"@@ {more:,} more lines may change and are not shown @@")
    return "\n".join(lines)


def _lines(path: str, node: Node | None, most_bytes: int | None) -> list[str]:
    if isinstance(node, Written):
        data = node.data
    elif isinstance(node, Stored) and not node.file.is_symlink():
        if most_bytes and node.file.stat().st_size > most_bytes:
            raise Refused(f"{path} is too large to show.")
        data = node.file.read_bytes()
    else:
        return []
    text = plain_newlines(decode(data, path).text)
    return text.removesuffix("\n").split("\n") if text else []


def _shared(before: list[str], after: list[str]) -> int:
    differences = (
        at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new
    )
    return next(differences, min(len(before), len(after)))


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


_VERBS = {
    "create": ("create", "created", "创建"),
    "edit": ("change", "changed", "修改"),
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
        parts.append(Phrase(f"{more} more", f"另有 {more} 项"))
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
        en += f" with {change.files} file{'s' * (change.files > 1)}"
        zh += f"（含 {change.files} 个文件）"
    if change.hidden_files:
        en += f" ({change.hidden_files} hidden)"
        zh += f"（其中 {change.hidden_files} 个是隐藏文件）"
    if change.replaces:
        en += ", replacing it"
        zh += "（覆盖原文件）"
    return Phrase(en, zh)
