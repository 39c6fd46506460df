"""The labelled decision points, in the user's own CSV file."""

import csv
import hashlib
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from agent.atomic_file import write_atomically
from agent.tables import Table
from executors.errors import SaysoError
from executors.text_files import TextFile, decode

MOST_POINTS = 50_000
REQUIRED = ("file", "decision_ms", "may_reply")
_MOST_BYTES = 50_000_000
_WANTED = {
    "file": "a recording's path",
    "decision_ms": "milliseconds from the start, without separators",
    "may_reply": "0 or 1",
    "channel": "0 or 1",
}


class Point(BaseModel, frozen=True):
    file: str = Field(min_length=1)
    decision_ms: float = Field(ge=0, allow_inf_nan=False)
    may_reply: bool
    channel: int = Field(default=0, ge=0, le=1)
    line: int = 0
    """Of the CSV file; 0 for a point that is not in it yet."""


@dataclass(frozen=True)
class Labels:
    path: Path
    points: list[Point]
    sha256: str
    _text: TextFile
    _table: Table

    @classmethod
    def read(cls, path: Path) -> Labels:
        if path.stat().st_size > _MOST_BYTES:
            raise SaysoError(f"{path} is over the limit of {_MOST_BYTES // 10**6} MB.")
        text = decode(data := path.read_bytes(), path.name)
        table = Table.parse(text.text)
        if wrong := [name for name in REQUIRED if _columns(table).count(name) != 1]:
            raise SaysoError(f"{path.name} needs exactly one column each for {', '.join(wrong)}.")
        if not 0 < len(table.rows) <= MOST_POINTS:
            raise SaysoError(f"{path.name} must hold from 1 to {MOST_POINTS:,} points.")
        points = [_point(path, line, table, cells) for line, cells in table.rows.items()]
        return cls(path, points, hashlib.sha256(data).hexdigest(), text, table)

    def recording(self, file: str) -> Path:
        return self.path.parent / file

    def save(self, points: Sequence[Point]) -> None:
        """Other columns, the delimiter and the encoding stay as they were."""
        if not points:
            raise SaysoError("At least one point must stay.")
        if hashlib.sha256(self.path.read_bytes()).hexdigest() != self.sha256:
            raise SaysoError(f"{self.path.name} has changed on disk, so it was not overwritten.")
        table = self._table
        if "channel" not in _columns(table) and any(point.channel for point in points):
            table = replace(table, header=[*table.header, "channel"])
        unchanged = set(self.points)
        rows = [table.rows[it.line] if it in unchanged else _cells(it, table) for it in points]
        writer = csv.writer(
            out := io.StringIO(), delimiter=table.delimiter, lineterminator=self._text.newline
        )
        writer.writerows([*table.titles, table.header, *rows])
        write_atomically(self.path, self._text.encode(out.getvalue()))


def plain_number(value: float) -> float:
    return int(value) if value == int(value) else round(value, 3)


def _columns(table: Table) -> list[str]:
    return ["_".join(name.lower().split()) for name in table.header]


def _point(path: Path, line: int, table: Table, cells: list[str]) -> Point:
    columns = _columns(table)
    if any(cells[len(columns) :]):
        raise SaysoError(f"{path.name}, line {line}: there are more cells than columns.")
    given = {
        name: cell for name, cell in zip(columns, cells, strict=False) if cell and name in _WANTED
    }
    ms = given.get("decision_ms", "")
    # Where commas do not separate cells, 1.200 is as likely to mean 1200.
    if table.delimiter != "," and re.fullmatch(r"\d{1,3}\.\d{3}", ms):
        raise SaysoError(
            f"{path.name}, line {line}: {ms} is ambiguous. Write it without the point."
        )
    whole = {name: cell.removesuffix(".0") for name, cell in given.items() if name != "file"}
    try:
        point = Point.model_validate(given | whole | {"line": line})
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        problem = f"{name} is {given.get(name, '')!r}, and should be {_WANTED[name]}"
        raise SaysoError(f"{path.name}, line {line}: {problem}.") from None
    return point.model_copy(update={"file": point.file.replace("\\", "/")})


def _cells(point: Point, table: Table) -> list[str]:
    old = table.rows.get(point.line, [])
    own = dict(point) | {
        "decision_ms": plain_number(point.decision_ms),
        "may_reply": int(point.may_reply),
    }
    padded = zip(_columns(table), [*old, *[""] * len(table.header)], strict=False)
    return [str(own[name]) if name in _WANTED else cell for name, cell in padded]
