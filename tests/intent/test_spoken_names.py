import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.intent.finder import find
from agent.intent.spoken_names import written
from agent.intent.vocabulary import number_in


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("package dot JSON", "package.json"),
        ("utils dot pie", "utils.py"),
        ("utils 点 py", "utils.py"),
        ("utils点派", "utils.py"),
        ("notes dot T X T", "notes.txt"),
        ("notes. T.X.T", "notes.txt"),
        ("notes txt", "notes.txt"),
        ("my underscore plan dot m d", "my_plan.md"),
        ("read dash me dot text", "read-me.txt"),
        ("docs slash intro dot markdown", "docs/intro.md"),
        ("shopping list dot txt", "shopping_list.txt"),
        ("a b c dot log", "abc.log"),
        ("archive dot tar dot gz", "archive.tar.gz"),
        ("dot dot slash secrets dot txt", "../secrets.txt"),
        ("slash etc slash passwd", "/etc/passwd"),
        ("dot env", ".env"),
        ("the place /srv/a.txt", "/srv/a.txt"),
        ("dot product", "dot_product"),
        ("dot git ignore", ".gitignore"),
        ("Dockerfile", "Dockerfile"),
        ("docker file", "Dockerfile"),
        ("dot product dot py", "dot_product.py"),
        ("the dot product", "the_dot_product"),
        ("error log", "error_log"),
        ("要点", "要点"),
        ("三点会议点txt", "三点会议.txt"),
        ("Release.txt", "Release.txt"),
        ("notes.text", "notes.text"),
        ("v1.2.txt", "v1.2.txt"),
    ],
)
def test_typed_or_spelled_names(said, name):
    assert written(said) == name


@pytest.mark.parametrize(
    ("printed", "name"),
    [
        ("Release.txt", "release.txt"),
        ("NOTES.TXT", "notes.txt"),
        ("utils.pie", "utils.py"),
        ("Notes.Text", "notes.txt"),
        ("Main.java", "Main.java"),
        ("dockerfile", "Dockerfile"),
        ("To-Do.md", "todo.md"),
        ("v1.2.txt", "v1.2.txt"),
        ("../up.txt", "../up.txt"),
    ],
)
def test_a_recognisers_spelling_is_tidied(printed, name):
    assert written(printed, heard=True) == name


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from(["a", "Plan", "dot", "点", "txt", ".", "/", "slash", "_", " ", ","]))
)
def test_a_written_name_holds_no_spaces(parts):
    assert " " not in written(" ".join(parts), heard=True)


FILES = [
    "lease.txt",
    "budget_2024.csv",
    "report1.txt",
    "docs/MeetingNotes.md",
    "计划.txt",
    "todo.md",
]


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        ("least.txt", ["lease.txt"]),
        ("budget", ["budget_2024.csv"]),
        ("the_budget_file", ["budget_2024.csv"]),
        ("spreadsheet", ["budget_2024.csv"]),
        ("meeting_notes", ["docs/MeetingNotes.md"]),
        ("to_do_list", ["todo.md"]),
        ("計劃.txt", ["计划.txt"]),
        ("计画", ["计划.txt"]),
        ("report2.txt", []),
        ("holiday", []),
    ],
)
def test_existing_files_are_found_by_spelling_and_sound(name, paths):
    assert find(name, FILES, None).paths == paths


@pytest.mark.parametrize(
    ("words", "number"),
    [("five", 5), ("3rd", 3), ("last", -1), ("second to last", -2), ("第十二", 12), ("最后一", -1)],
)
def test_numbers(words, number):
    assert number_in(words) == number
