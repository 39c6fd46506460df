"""Fetches a repository's files from Hugging Face into its cache, reporting size and progress."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import DryRunFileInfo, hf_hub_download, snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError, RepositoryNotFoundError
from tqdm.auto import tqdm

from executors.errors import SaysoError


def download(name: str, patterns: Sequence[str], report: Callable[[int, int], None]) -> Path:
    """The folder with the files that match. `report` takes the bytes fetched, and their total."""
    failure = None
    try:
        _fetch_missing(name, list(patterns), report)
    except Exception as error:
        failure = error
    # After a failure too: a copy in the cache serves as well when the hub cannot be reached.
    try:
        return Path(snapshot_download(name, allow_patterns=list(patterns), local_files_only=True))
    except (LocalEntryNotFoundError, ValueError) as error:
        raise SaysoError(
            f"Could not download {name} from Hugging Face ({_cause(failure or error)}). "
            "Check the name and the network, or name a local folder instead."
        ) from failure


class _Silent(tqdm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **options: Any) -> None:
        options["disable"] = True
        super().__init__(*args, **options)


def _fetch_missing(name: str, patterns: list[str], report: Callable[[int, int], None]) -> None:
    """File by file on this thread: the library's own pool would keep Ctrl-C waiting for it."""
    fetched = 0

    class Progress(_Silent):
        _written = _received = 0

        def update(self, n: float | None = 1) -> None:
            self._written += int(n or 0)
            self._report()

        def update_transfer(self, n: int) -> None:
            """Xet downloads are written in large bursts; what is received moves steadily."""
            self._received += n
            self._report()

        def _report(self) -> None:
            report(min(total, fetched + max(self._written, self._received)), total)

    # This also stores the repository's listing, by which a partial download is later told apart.
    snapshot_download(name, allow_patterns="README.md", tqdm_class=_Silent)
    listed = snapshot_download(name, allow_patterns=patterns, dry_run=True, tqdm_class=_Silent)
    sizes = {
        file.filename: (file.file_size or 0) if file.will_download else 0
        for file in listed
        if isinstance(file, DryRunFileInfo)
    }
    total = sum(sizes.values())
    for file_name, size in sizes.items():
        hf_hub_download(name, file_name, tqdm_class=Progress)
        fetched += size


def _cause(error: BaseException) -> str:
    if isinstance(error, RepositoryNotFoundError):
        return "there is no such model, or it needs a login"
    if error.__cause__:
        return _cause(error.__cause__)
    return str(error).strip().partition("\n")[0] or type(error).__name__
