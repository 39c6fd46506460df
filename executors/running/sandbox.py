"""Wraps a command in the operating system's sandbox: bubblewrap on Linux, Seatbelt on macOS."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from executors.errors import Refused

_SYSTEM = (
    "/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ld.so.cache /etc/localtime".split()
)
_MAC_SYSTEM = "/usr /bin /sbin /System /Library/Developer /private/var/db/timezone".split()
_ISOLATION = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
_SEATBELT = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (literal "/dev/urandom") (literal "/dev/random") {readable})
(allow file-read* file-write* (literal "/dev/null")
  (subpath (param "FILES")) (subpath (param "TEMP")))
"""


@dataclass(frozen=True)
class Box:
    workspace: Path
    files: Path
    """The scratch copy."""
    temporary: Path
    packages: Sequence[str]
    """Folders of the real workspace that are lent read-only."""
    readable: Sequence[Path]


def check_available() -> None:
    if sys.platform == "darwin":
        return
    if sys.platform != "linux":
        raise Refused(
            "Code runs only in a sandbox, and Windows has none. Use Sayso in WSL, with bubblewrap.",
            "代码只在沙箱里运行，而 Windows 没有沙箱。请在 WSL 里用 Sayso 和 bubblewrap。",
        )
    if not (bwrap := shutil.which("bwrap")):
        raise Refused(
            "Code runs only in a sandbox. Install bubblewrap: `sudo apt install bubblewrap`.",
            "代码只在沙箱里运行。请安装 bubblewrap，例如 `sudo apt install bubblewrap`。",
        )
    trial = [bwrap, *_ISOLATION, *_read_only(_SYSTEM), "--proc", "/proc", "/bin/sh", "-c", ":"]
    if (tried := subprocess.run(trial, capture_output=True, text=True)).returncode:
        cause = tried.stderr.strip()
        raise Refused(
            f"bubblewrap cannot make a sandbox ({cause}). It needs unprivileged user namespaces.",
            f"bubblewrap 无法在这里建立沙箱（{cause}）。它需要非特权用户命名空间。",
        )


def boxed(command: Sequence[str], box: Box) -> tuple[list[str], dict[str, str]]:
    """The command line, and its whole environment."""
    lent = [box.workspace / name for name in box.packages]
    readable = list(dict.fromkeys(it for it in box.readable if it.exists()))
    programs = [str(it) for it in (*(it / "bin" for it in lent), *readable) if it.name == "bin"]
    temporary = str(box.temporary) if sys.platform == "darwin" else "/tmp"
    environment = {
        "PATH": os.pathsep.join([*programs, "/usr/bin", "/bin"]),
        "HOME": temporary,
        "TMPDIR": temporary,
        "LANG": "C.UTF-8",
        "PYTHONUNBUFFERED": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    wrapper = _seatbelt if sys.platform == "darwin" else _bubblewrap
    return [*wrapper(box, readable, lent), *command], environment


def _bubblewrap(box: Box, readable: Sequence[Path], lent: Sequence[Path]) -> list[str]:
    """The copy takes the workspace's path, which the project's environment may have recorded."""
    temporary, workspace = str(box.temporary), str(box.workspace)
    outside = [
        it for it in readable if not any(it.is_relative_to(own) for own in (*_SYSTEM, workspace))
    ]
    inside = [it for it in readable if it.is_relative_to(workspace)]
    return [
        *(shutil.which("bwrap") or "bwrap", *_ISOLATION, "--proc", "/proc", "--dev", "/dev"),
        *("--bind", temporary, "/tmp", "--bind", temporary, "/dev/shm"),
        *_read_only([*_SYSTEM, *outside]),
        *("--bind", str(box.files), workspace, *_read_only([*lent, *inside]), "--chdir", workspace),
        *("--remount-ro", "/", "--remount-ro", "/dev", "--remount-ro", "/proc", "--"),
    ]


def _read_only(paths: Sequence[str | Path]) -> list[str]:
    return [word for path in paths for word in ("--ro-bind-try", str(path), str(path))]


def _seatbelt(box: Box, readable: Sequence[Path], lent: Sequence[Path]) -> list[str]:
    """Paths go in as parameters, so that none is read as a part of the profile."""
    for folder in lent:
        (box.files / folder.name).symlink_to(folder)
    paths = {f"READ{at}": it for at, it in enumerate([*map(Path, _MAC_SYSTEM), *readable, *lent])}
    profile = _SEATBELT.format(readable=" ".join(f'(subpath (param "{name}"))' for name in paths))
    paths |= {"FILES": box.files, "TEMP": box.temporary}
    return [
        "/usr/bin/sandbox-exec",
        "-p",
        profile,
        *(f"-D{name}={it.resolve()}" for name, it in paths.items()),
    ]
