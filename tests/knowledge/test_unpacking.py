"""Documents that cost too much to read."""

import pytest

from agent.knowledge import extraction, unpacking
from tests.knowledge.documents import docx, pdf


@pytest.mark.parametrize("limit", ["MOST_MEMORY_BYTES", "MOST_CPU_SECONDS"])
@pytest.mark.parametrize("name", ["large.pdf", "large.docx"])
def test_a_document_past_a_limit_is_named_and_left_out(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(unpacking, limit, 0)
    lines = ["some words"] * 100_000
    (file := tmp_path / name).write_bytes(pdf(lines) if name.endswith("pdf") else docx(*lines))
    passages, problem = extraction.read(file, name)
    assert not passages and "takes more than" in problem
