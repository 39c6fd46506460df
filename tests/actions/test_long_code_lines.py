"""Lines of code that would take hours with a pattern that backtracks."""

import pytest

from executors.rewriting import _loss


@pytest.mark.parametrize("line", ["/" * 50_000, "static " * 50_000], ids=["slashes", "keywords"])
def test_a_long_line_is_checked_for_losses(line):
    assert _loss("one\n", f"one\n{line}\n", "add a line") is None
