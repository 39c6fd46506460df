"""A document without a single blank line."""

import pytest

from agent.knowledge.passages import MOST_CHARACTERS, passages_in


@pytest.mark.parametrize("unit", ["a", "some words here. ", "一些字。"])
def test_a_very_long_paragraph_is_cut_without_loss(unit):
    text = unit * (300_000 // len(unit))
    passages = list(passages_in(text))
    assert max(map(len, passages)) <= MOST_CHARACTERS
    assert "".join(passages).replace(" ", "") == text.replace(" ", "")
