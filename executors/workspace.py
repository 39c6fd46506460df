"""The one folder that Sayso may touch, and the rules for paths inside it."""

import os
import posixpath
import re
from pathlib import Path

from executors.errors import Refused
from executors.listing import Listings, fold

MAX_DEPTH = 64


def outside(path: str) -> Refused:
    return Refused(
        f"{path} is outside the workspace, so I won't touch it.",
        f"{path} 在工作区之外，我不会动它。",
    )


def is_under(path: str, folder: str) -> bool:
    return path.startswith(f"{folder}/") if folder else bool(path)


def parents(path: str) -> list[str]:
    """Outermost first, without the workspace itself."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


class Workspace:
    """Paths are relative and use forward slashes; the empty path is the workspace itself."""

    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()
        self.listings = Listings(self.root)

    def confine(self, path: str, *, follow_link: bool = True) -> str:
        """The real path, spelled as on disk. Without `follow_link`, a final link stays itself."""
        asked = path.replace("\\", "/")
        if re.search(r"[\x00-\x1f\ud800-\udfff]", asked) or asked.count("/") > MAX_DEPTH:
            raise Refused(f"{path!a} is not a usable path.", f"{path!a} 不是可用的路径。")
        if (
            re.match(r"~(/|$)|\$HOME\b|%\w+%|[A-Za-z]:(/|$)", asked)
            and not Path(asked).is_absolute()
        ):
            raise outside(path)
        asked = posixpath.normpath(asked)
        if Path(asked).is_absolute() or asked.startswith("/"):
            if not Path(asked).is_relative_to(self.root):
                raise outside(path)
            asked = Path(asked).relative_to(self.root).as_posix()
        names = [name for name in asked.split("/") if name != "."]
        real = ""
        for depth, name in enumerate(names, 1):
            if name == "..":
                raise outside(path)
            if len(name.encode()) > 255:
                raise Refused("That name is too long for a file.", "这个名字太长了。")
            real = posixpath.join(real, self.listings.of(real).spelling(name))
            if follow_link or depth < len(names):
                target = Path(os.path.realpath(self.root / real))
                if not target.is_relative_to(self.root):
                    raise outside(path)
                real = "/".join(target.relative_to(self.root).parts)
        return real

    def check_writable(self, path: str) -> None:
        if not path:
            raise Refused(
                "I won't change the workspace as a whole. Name the files or folders.",
                "我不会改动整个工作区，请说出具体的文件或文件夹。",
            )
        if any(fold(name).rstrip(". ") == ".git" for name in path.split("/")):
            raise Refused(
                f"{path} belongs to Git, so I won't change it.", f"{path} 属于 Git，我不会改动它。"
            )
