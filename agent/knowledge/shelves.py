"""The two sets of files that are indexed: those of the workspace, and those that were added."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from pathvalidate import sanitize_filename

from agent.atomic_file import write_atomically
from agent.knowledge.extraction import reader_for
from agent.knowledge.index import Index
from executors.database import Database
from executors.errors import Refused
from executors.fingerprint import stamp_of
from executors.listing import Listings
from executors.workspace import Workspace

MOST_FILE_BYTES = 200_000_000
# Nobody asked for the workspace to be indexed, so it must not keep a laptop busy for hours.
MOST_WORKSPACE_FILES = 5000
MOST_WORKSPACE_TEXT_BYTES = 2_000_000
FORMATS = "text, Markdown, code, HTML, PDF, Word (.docx), CSV and JSON Lines"


class Shelf(ABC):
    """A file's key is its absolute path."""

    def __init__(self, file: Path) -> None:
        self.index = Index(file)
        self.problems: dict[str, str] = {}
        """Of the last listing, by path."""

    @abstractmethod
    def files(self) -> dict[str, str]:
        """Each file's key and `doc_id`."""

    def too_large(self, key: str) -> str:
        is_over = os.path.getsize(key) > MOST_FILE_BYTES
        return f"It is over the limit of {MOST_FILE_BYTES // 10**6} MB." * is_over

    @abstractmethod
    def holds(self, key: str) -> bool:
        """Whether a file that was listed still belongs here."""

    def may_cite(self, key: str, stamp: str) -> bool:
        return bool(stamp) and stamp == stamp_of(key) and self.holds(key)

    def close(self) -> None:
        self.index.close()


def _readable(listings: Listings) -> Iterator[str]:
    paths = (path for folder in listings.visible() for path in folder.files)
    return (path for path in paths if reader_for(path.rpartition("/")[2]))


class WorkspaceShelf(Shelf):
    def __init__(self, folder: Path, workspace: Workspace) -> None:
        super().__init__(folder / "workspace.db")
        self._workspace = workspace

    def key(self, path: str) -> str:
        return os.path.join(self._workspace.root, path)

    def files(self) -> dict[str, str]:
        paths = list(islice(_readable(self._workspace.listings), MOST_WORKSPACE_FILES + 1))
        problem = (
            f"Only the {MOST_WORKSPACE_FILES:,} files nearest its top are indexed. Add others."
        )
        self.problems = {self.key(""): problem} if paths[MOST_WORKSPACE_FILES:] else {}
        return {self.key(path): path for path in paths[:MOST_WORKSPACE_FILES]}

    def too_large(self, key: str) -> str:
        if (
            key.lower().endswith((".pdf", ".docx"))
            or os.path.getsize(key) <= MOST_WORKSPACE_TEXT_BYTES
        ):
            return super().too_large(key)
        return f"It is over {MOST_WORKSPACE_TEXT_BYTES // 10**6} MB. Add it to have it indexed."

    def holds(self, key: str) -> bool:
        return not self._workspace.listings.is_private(key.removeprefix(self.key("")))


class AddedShelf(Shelf):
    """Files and folders are indexed where they lie. Only uploads are copied."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "added.db")
        self._uploads = folder / "uploads"
        migrations = ["CREATE TABLE places (path TEXT PRIMARY KEY)"]
        self._places = Database(folder / "places.db", migrations, durable=True)

    def places(self) -> list[Path]:
        return [
            Path(path) for (path,) in self._places.query("SELECT path FROM places ORDER BY rowid")
        ]

    def add(self, path: Path) -> Path:
        place = _absolute(path)
        if not os.path.exists(place):
            raise Refused(f"There is no {place}.")
        if not place.is_dir():
            _check_format(place.name)
        self._places.query("INSERT OR IGNORE INTO places VALUES (?)", str(place))
        return place

    def upload(self, name: str, data: bytes) -> Path:
        """An upload takes the place of an earlier one of its name."""
        _check_format(name := sanitize_filename(name))
        self._uploads.mkdir(exist_ok=True)
        write_atomically(self._uploads / name, data)
        return self.add(self._uploads / name)

    def holds(self, key: str) -> bool:
        around = json.dumps([key, *map(str, Path(key).parents)])
        query = "SELECT 1 FROM places WHERE path IN (SELECT value FROM json_each(?))"
        return bool(self._places.query(query, around))

    def is_upload(self, place: Path) -> bool:
        return place.parent == self._uploads

    def remove(self, path: Path) -> None:
        if (place := _absolute(path)) not in self.places():
            raise Refused(f"{place} was not added.")
        self._places.query("DELETE FROM places WHERE path = ?", str(place))
        if self.is_upload(place):
            place.unlink(missing_ok=True)
        self.index.remove(self.index.sources().keys() - self.files())

    def files(self) -> dict[str, str]:
        found, problems = {}, {}
        for place in self.places():
            if not os.access(place, os.R_OK):
                problems[str(place)] = "It is gone, or Sayso may not read it."
            elif not place.is_dir():
                found[str(place)] = place.name
            elif paths := list(_readable(Listings(place))):
                found |= {os.path.join(place, path): f"{place.name}/{path}" for path in paths}
            else:
                problems[str(place)] = f"It holds no file that Sayso reads: {FORMATS}."
        self.problems = problems
        return found

    def close(self) -> None:
        super().close()
        self._places.close()


def _absolute(path: Path) -> Path:
    if not str(path).isprintable():
        raise Refused(f"{str(path)!a} is not a usable path.")
    return Path(os.path.realpath(os.path.expanduser(path)))


def _check_format(name: str) -> None:
    if not reader_for(name):
        raise Refused(f"{name} is of a kind that Sayso cannot index. It reads {FORMATS}.")
