"""Downloads models by name and converts each one once."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from executors.errors import SaysoError

Report = Callable[[str, float | None], None]
"""Takes what is happening and, where it is known, the fraction done."""

WEIGHT_FILES = ("*.json", "model.safetensors", "model-*.safetensors")


@dataclass(frozen=True)
class ModelStore:
    root: Path
    report: Report = lambda _message, _fraction: None

    def prepare(
        self,
        name: str,
        variant: str,
        convert: Callable[[Path, Path], None],
        files: Sequence[str] = WEIGHT_FILES,
    ) -> Path:
        """The folder that `convert(source, target)` made of a hub repository or a local folder."""
        local = _local_folder(name)
        label = f"{local.name}-{_stamp(local)}" if local else name
        target = self.root / re.sub(r"[^\w.-]", "--", f"{label}-{variant}")
        if target.is_dir():
            return target
        self.root.mkdir(parents=True, exist_ok=True)
        with self._lock(name, target):
            if not target.is_dir():
                source = local or self._download(name, files)
                # One download can be converted several ways, which would read like a loop.
                purpose = re.sub(r"-[\da-f]{12}$", "", variant)
                self.report(f"Converting {name} ({purpose}), once", None)
                with _published_whole(target) as partial:
                    convert(source, partial)
        return target

    def _lock(self, name: str, target: Path) -> AbstractContextManager[object]:
        lock = FileLock(f"{target}.lock")
        try:
            return lock.acquire(blocking=False)
        except Timeout:
            self.report(f"Waiting for another process that is preparing {name}", None)
            return lock.acquire()

    def _download(self, name: str, files: Sequence[str]) -> Path:
        from agent.models.download import download

        def report(fetched: int, total: int) -> None:
            size = f"{fetched / 1e6:,.0f} of {total / 1e6:,.0f} MB"
            self.report(f"Downloading {name}: {size}", fetched / max(total, 1))

        self.report(f"Looking up {name}", None)
        return download(name, files, report)


@contextmanager
def _published_whole(target: Path) -> Iterator[Path]:
    """A folder to fill. It gets its name last, so an interrupted conversion is never loaded."""
    partial = Path(f"{target}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        yield partial
        for file in filter(Path.is_file, partial.rglob("*")):
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _local_folder(name: str) -> Path | None:
    """`owner/model` is always a hub name, whatever the working directory holds."""
    folder = Path(name).expanduser()
    if not (folder.is_absolute() or name.startswith(".")):
        return None
    if not folder.is_dir():
        raise SaysoError(f"The model folder {folder} does not exist.")
    return folder.resolve()


def _stamp(folder: Path) -> str:
    """Changes when the folder's files do, so that replaced weights are converted anew."""
    facts = [(str(file), file.stat().st_mtime_ns) for file in sorted(folder.iterdir())]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]
