"""Reads CSV as people save it: with any usual delimiter, empty rows, or a title on top."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

_SAMPLE_CHARACTERS = 20_000
_MOST_TITLE_ROWS = 20


@dataclass(frozen=True)
class Table:
    delimiter: str
    titles: list[list[str]]
    header: list[str]
    rows: dict[int, list[str]]
    """By the number of the line that each ends on."""

    @classmethod
    def parse(cls, text: str) -> "Table":
        import clevercsv

        dialect = clevercsv.Detector().detect(text[:_SAMPLE_CHARACTERS], delimiters=list(",;\t|"))
        delimiter = (dialect and dialect.delimiter) or ","
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        numbered = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
        rows = [(line, cells) for line, cells in numbered if any(cells)] or [(0, [])]
        # A title fills fewer cells than the header does.
        widths = [sum(map(bool, cells)) for _, cells in rows[:_MOST_TITLE_ROWS]]
        first = next((at for at, width in enumerate(widths) if 2 * width > max(widths)), 0)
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
