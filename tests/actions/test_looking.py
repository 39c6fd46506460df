"""Reading, listing and searching."""

import os

import pytest

from executors.plan import THEM
from executors.stage import MAX_TEXT_BYTES


@pytest.fixture(autouse=True)
def files(user):
    user.has({"b.txt": "Pay the invoice\nplan C, 15 $", "docs/a.py": "cat = 1\n", "C.txt": ""})
    user.has({"photo.png": b"\x89PNG\r\n\x1a\n\0\0\0\r invoice" + bytes(2000)})
    for age, path in enumerate(["docs/a.py", "C.txt", "photo.png", "b.txt"]):
        os.utime(user.root / path, (0, 1_700_000_000 - 1000 * age))


@pytest.mark.parametrize(
    ("parameters", "paths", "said"),
    [
        ({}, "b.txt C.txt docs/ docs/a.py photo.png", "4 files and 1 folder in the workspace."),
        ({"folder": "docs"}, "docs/a.py", "1 file in docs."),
        ({"pattern": "*.TXT"}, "b.txt C.txt", "Found b.txt, C.txt."),
        ({"pattern": "*.pdf"}, "", "No, nothing in the workspace matches *.pdf."),
        ({"sort": "largest", "limit": 2}, "photo.png b.txt", "Found photo.png, b.txt."),
        ({"sort": "smallest", "limit": 1}, "C.txt", "Found C.txt."),
        ({"sort": "newest", "limit": 1}, "docs/a.py", "Found docs/a.py."),
        ({"sort": "oldest", "limit": 1}, "b.txt", "Found b.txt."),
    ],
)
def test_listing(user, parameters, paths, said):
    result = user.plans(("list_files", parameters))
    assert [line.split()[0] for line in result.steps[0].output.splitlines()] == paths.split()
    assert result.answer_text == said


def test_a_long_listing_counts_the_rest(user):
    user.has({f"many/{number}.txt": "" for number in range(520)})
    result = user.plans(("list_files", {"folder": "many"}))
    assert result.answer_text == "520 files in many."
    assert result.steps[0].output.endswith("… 20 more")


@pytest.mark.parametrize(
    ("parameters", "hits"),
    [
        ({"query": "Invoices"}, "b.txt:1: Pay the invoice"),
        ({"query": "photo"}, "photo.png"),
        ({"query": "cat", "pattern": "*.py"}, "docs/a.py:1: cat = 1"),
        ({"query": "invoice", "folder": "docs"}, ""),
        ({"query": "voice"}, ""),
        ({"query": "C++"}, ""),
        ({"query": "5"}, ""),
    ],
)
def test_searching(user, parameters, hits):
    result = user.plans(("search_files", parameters))
    assert (result.status, result.steps[0].output) == ("done", hits)


def test_reading(user):
    step = user.plans(("read_file", {"path": "a.py"})).steps[0]
    assert (step.output, step.syntax) == ("cat = 1\n", "python")
    assert user.plans(("read_file", {"path": "C.txt"})).answer_text == "C.txt is empty."
    assert user.plans(("read_file", {"path": "docs"})).answer_text == "1 file in docs."


def test_them_means_the_files_found(user):
    user.plans(("list_files", {"pattern": "*.txt"}))
    assert (
        user.plans(("delete_file", {"path": THEM})).answer_text == "Delete C.txt and delete b.txt?"
    )


@pytest.mark.parametrize(
    "empty", [("list_files", {"pattern": "*.pdf"}), ("search_files", {"query": "zebra"})]
)
@pytest.mark.parametrize(
    "then", [("delete_file", {"path": THEM}), ("create_file", {"from_previous": True})]
)
def test_them_and_that_do_not_reach_past_an_empty_answer(user, empty, then):
    user.plans(("read_file", {"path": "b.txt"}))
    assert user.plans(empty, then).status == "needs_input"


def test_a_search_names_the_text_that_was_too_large_for_it(user):
    user.has({"huge.log": "boiler", "film.mp4": ""})
    for name in "huge.log", "film.mp4":
        os.truncate(user.root / name, MAX_TEXT_BYTES + 1)
    result = user.plans(("search_files", {"query": "boiler"}))
    assert result.answer_text == "Nothing mentions “boiler”. Too large to search: huge.log."
