"""Reads CSV as people save it: with any usual delimiter, empty rows, or a title on top."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from executors.errors import SaysoError

_SAMPLE_CHARACTERS = 20_000
_MOST_TITLE_ROWS = 20
# The detector fails on a NUL, and takes cubic time over a long cell that looks like an address.
_BEYOND_DETECTION = re.compile(r"""\0|(?<=[^,;\t|"'\r\n]{40})[^,;\t|"'\r\n]+""")


@dataclass(frozen=True)
class Table:
    delimiter: str
    titles: list[list[str]]
    header: list[str]
    rows: dict[int, list[str]]
    """By the number of the line that each ends on."""

    @classmethod
    def parse(cls, text: str) -> Table:
        import clevercsv

        sample = _BEYOND_DETECTION.sub("", text[:_SAMPLE_CHARACTERS])
        dialect = clevercsv.Detector().detect(sample, delimiters=list(",;\t|"))
        delimiter = (dialect and dialect.delimiter) or ","
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        rows: list[tuple[int, list[str]]] = []
        try:
            for row in reader:
                if any(cells := [cell.strip() for cell in row]):
                    rows.append((reader.line_num, cells))
        except csv.Error as error:  # read leniently, a stray quote would swallow the later rows
            after = rows[-1][0] if rows else 0
            raise SaysoError(f"The CSV is broken after line {after}: {error}.") from None
        rows = rows or [(0, [])]
        first = _header_among([cells for _, cells in rows[:_MOST_TITLE_ROWS]])
        return cls(
            delimiter, [cells for _, cells in rows[:first]], rows[first][1], dict(rows[first + 1 :])
        )

    def spelled_out(self) -> Iterator[str]:
        """Each row with its columns' names, so that it can be read alone."""
        for cells in self.titles if self.rows else [*self.titles, self.header]:
            yield " ".join(filter(None, cells))
        for cells in self.rows.values():
            named = zip_longest(self.header, cells, fillvalue="")
            row = "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
            yield " ".join(row.split())


def _header_among(rows: list[list[str]]) -> int:
    """A title fills far fewer cells than the rows, or fewer than the row of words under it."""
    widths = [sum(map(bool, cells)) for cells in rows]
    for at, (width, below) in enumerate(zip(widths, [*rows[1:], []], strict=True)):
        is_all_words = not any(character.isdigit() for cell in below for character in cell)
        is_over_header = (
            is_all_words and sum(map(bool, below)) == max(widths) > width and bool(rows[at][0])
        )
        if 2 * width > max(widths) and not is_over_header:
            return at
    return 0
