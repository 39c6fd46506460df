"""Lines that would take hours with a pattern that backtracks."""

import pytest

from agent.knowledge import extraction
from agent.tables import Table


def test_a_heading_with_a_long_gap_is_read(tmp_path):
    (file := tmp_path / "a.md").write_text(f"# Shop{' ' * 1_000_000}rules ##\nNo refunds.")
    (passage,), _ = extraction.read(file, "a.md")
    assert (passage.heading, passage.content) == ("Shop rules", "No refunds.")


@pytest.mark.parametrize("cell", ["a." * 10_000, "\0"], ids=["dotted", "NUL"])
def test_a_table_with_an_odd_cell_is_read(cell):
    assert list(Table.parse(f"name;note\nAda;1\n{cell}").rows.values()) == [["Ada", "1"], [cell]]
