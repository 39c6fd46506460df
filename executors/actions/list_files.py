import posixpath
import time
from typing import Literal

from pydantic import Field

from executors.action import Action, Context, FolderPath, Outcome, matches
from executors.errors import Phrase
from executors.stage import Stage

MAX_LISTED = 500


class ListFiles(Action):
    """List or count files, or see whether one exists. `pattern` is a glob such as *.py."""

    effect = "read"
    folder: FolderPath = ""
    pattern: str = ""
    sort: Literal["name", "largest", "smallest", "newest", "oldest"] = "name"
    limit: int = Field(default=0, ge=0)

    def run(self, context: Context) -> Outcome:
        stage = context.stage
        self.folder = context.visible_folder(self.folder)
        entries = stage.visible(self.folder)
        paths = [path for path in entries if not self.pattern or matches(path, self.pattern)]
        files = [path for path in paths if not entries[path]]
        if self.sort == "name":
            paths.sort(
                key=lambda path: (path.count("/") * (len(entries) > MAX_LISTED), path.lower())
            )
        else:
            measure = stage.size if self.sort in ("largest", "smallest") else stage.modified
            paths = sorted(files, key=measure, reverse=self.sort in ("largest", "newest"))
        shown = paths[: min(self.limit or MAX_LISTED, MAX_LISTED)]
        lines = [f"{path}/" if entries[path] else self._line(stage, path) for path in shown]
        if more := len(paths[: self.limit or None]) - len(shown):
            lines.append(f"… {more:,} more")
        if self.folder:
            context.memory.folder = self.folder
        if not shown:
            context.memory.paths = []  # "them" must not reach past an empty answer
            return Outcome(self._nothing_found(stage))
        picked = [path for path in shown if not entries[path]] if self.pattern or self.limit else []
        reply = self._reply(len(files), len(paths) - len(files), shown)
        return Outcome(reply, "\n".join(lines), output_name="files.txt", paths=picked)

    def _line(self, stage: Stage, path: str) -> str:
        if self.sort in ("largest", "smallest"):
            return f"{path}  ({readable_size(stage.size(path))})"
        if self.sort in ("newest", "oldest"):
            return (
                f"{path}  ({time.strftime('%Y-%m-%d %H:%M', time.localtime(stage.modified(path)))})"
            )
        return path

    @property
    def _where(self) -> Phrase:
        return Phrase(self.folder or "the workspace", self.folder or "工作区")

    def _nothing_found(self, stage: Stage) -> Phrase:
        where, named = self._where, posixpath.join(self.folder, self.pattern)
        if not self.pattern:
            return Phrase(f"There are no files in {where.en}.", f"{where.zh}里没有文件。")
        if stage.exists(named) and stage.is_private(named):
            return Phrase(
                f"Yes, {named} is there, hidden or ignored.", f"有 {named}，它是隐藏或被忽略的。"
            )
        return Phrase(
            f"No, nothing in {where.en} matches {self.pattern}.",
            f"{where.zh}里没有 {self.pattern}。",
        )

    def _reply(self, files: int, folders: int, shown: list[str]) -> Phrase:
        where = self._where
        if len(shown) <= 5 and (self.pattern or self.limit):
            return Phrase(f"Found {', '.join(shown)}.", f"找到了 {'、'.join(shown)}。")
        en, zh = f"{files:,} file{'s' * (files != 1)}", f"{files:,} 个文件"
        if folders > 0:
            en, zh = (
                f"{en} and {folders:,} folder{'s' * (folders > 1)}",
                f"{zh}和 {folders:,} 个文件夹",
            )
        return Phrase(f"{en} in {where.en}.", f"{where.zh}里有 {zh}。")


def readable_size(size: int) -> str:
    for unit, scale in ("GB", 10**9), ("MB", 10**6), ("KB", 10**3):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} bytes"
