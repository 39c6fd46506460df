"""Downloads models by name and converts each one once."""

import hashlib
import io
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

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
        local = Path(name).expanduser()
        label = name
        if local.is_absolute():
            if not local.is_dir():
                raise SaysoError(f"The model folder {local} does not exist.")
            label = f"{local.name}-{_stamp(local)}"
        target = self.root / re.sub(r"[^\w.-]", "--", f"{label}-{variant}")
        if target.is_dir():
            return target
        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.is_dir():
                source = local if local.is_absolute() else self._download(name, files)
                self.report(f"Converting {name}, once", None)
                # The rename publishes the model, so an interrupted conversion is never loaded.
                partial = Path(f"{target}.partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                convert(source, partial)
                partial.rename(target)
        return target

    def _download(self, name: str, files: Sequence[str]) -> Path:
        from huggingface_hub import snapshot_download
        from tqdm.auto import tqdm

        report = self.report

        class Progress(tqdm):  # type: ignore[type-arg]
            def __init__(self, *args: Any, **options: Any) -> None:
                options.pop("name", None)
                options |= {"disable": False, "file": io.StringIO()}
                super().__init__(*args, **options)

            def display(self, msg: str | None = None, pos: int | None = None) -> None:
                if self.unit == "B" and self.total:
                    size = f"{self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB"
                    report(f"Downloading {name}: {size}", min(1, self.n / self.total))

        report(f"Downloading {name}", None)
        try:
            return Path(snapshot_download(name, allow_patterns=list(files), tqdm_class=Progress))
        except Exception as error:
            raise SaysoError(
                f"Could not download {name} from Hugging Face ({str(error).splitlines()[0]}). "
                "Check the name and the network, or name a local folder instead."
            ) from error


def _stamp(folder: Path) -> str:
    """Changes when the folder's files do, so that replaced weights are converted anew."""
    facts = [(str(file), file.stat().st_mtime_ns) for file in sorted(folder.iterdir())]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]
