"""Makes `.venv` and installs Sayso into it, for `run.sh` and `start.bat`. Takes extras by name.

It runs before anything is installed, so it uses the standard library alone.
"""

import hashlib
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
INSTALLED = ENVIRONMENT / "sayso-installed"
UNFINISHED = ENVIRONMENT / "sayso-unfinished"


def main(extras: list[str]) -> None:
    # The path counts too: an editable install points at the checkout, which may have moved.
    project = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    wanted = [project, *extras]
    if is_installed(wanted):
        return
    # SQLite has the standard library's only portable lock that ends with its process.
    with closing(sqlite3.connect(ROOT / ".venv.lock", timeout=3600)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        if not is_installed(wanted):
            install(extras)
            INSTALLED.write_text(" ".join(wanted))


def is_installed(wanted: list[str]) -> bool:
    return is_sound() and INSTALLED.exists() and set(wanted) <= set(INSTALLED.read_text().split())


def is_sound() -> bool:
    """An interrupted pip can leave half a package that it later takes for a whole one."""
    return PYTHON.exists() and is_this_python() and not UNFINISHED.exists()


def is_this_python() -> bool:
    """An environment stays with the version that made it."""
    version = rf"^version(_info)? = {sys.version_info.major}\.{sys.version_info.minor}\b"
    return bool(re.search(version, (ENVIRONMENT / "pyvenv.cfg").read_text("utf-8"), re.MULTILINE))


def install(extras: list[str]) -> None:
    is_new = not is_sound()
    doing = "Installing Sayso into" if is_new else "Updating"
    print(f"{doing} {ENVIRONMENT}. This can take a few minutes.", file=sys.stderr)
    if is_new:
        shutil.rmtree(ENVIRONMENT, ignore_errors=True)
        ENVIRONMENT.mkdir(exist_ok=True)
    UNFINISHED.touch()
    if is_new and run(sys.executable, "-m", "venv", ENVIRONMENT):
        sys.exit("Python could not make an environment. On Debian or Ubuntu, install python3-venv.")
    if not any(PYTHON.parent.glob("pip*")):  # uv makes environments without it
        run(PYTHON, "-m", "ensurepip")
    target = f".[{','.join(extras)}]" if extras else "."
    quiet = [] if is_new else ["--quiet"]  # or it lists every package that is there already
    status = run(PYTHON, "-m", "pip", "install", *quiet, "--prefer-binary", "--editable", target)
    if status >= 0:  # pip ended by itself, so being offline does not cost a working environment
        UNFINISHED.unlink()
    if status:
        sys.exit("The installation failed; pip's message above has the cause. Run this again.")


def run(*command: str | Path) -> int:
    """Standard output stays clean for the command that follows, which may print JSON."""
    return subprocess.call(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
