import pytest

FILES = {"a.txt": "a", "b.txt": "b", "docs/c.md": "c"}


@pytest.fixture(autouse=True)
def files(user):
    user.has(FILES)


@pytest.mark.parametrize(
    ("intent", "parameters", "gone", "arrived"),
    [
        ("move_file", {"path": "a.txt", "destination": "z"}, ["a.txt"], {"z.txt": "a"}),
        ("move_file", {"path": "a.txt", "destination": "A.txt"}, ["a.txt"], {"A.txt": "a"}),
        ("move_file", {"path": "a.txt", "destination": "Makefile"}, ["a.txt"], {"Makefile": "a"}),
        ("move_file", {"path": "a.txt", "destination": "docs"}, ["a.txt"], {"docs/a.txt": "a"}),
        ("move_file", {"path": "a.txt", "folder": "x/y"}, ["a.txt"], {"x/y/a.txt": "a"}),
        ("move_file", {"path": "c.md", "destination": "d.md"}, ["docs/c.md"], {"docs/d.md": "c"}),
        ("move_file", {"path": "docs/c.md", "folder": "."}, ["docs/c.md"], {"c.md": "c"}),
        ("move_file", {"path": "docs/c.md", "destination": "c.md"}, ["docs/c.md"], {"c.md": "c"}),
        ("move_file", {"path": "docs", "destination": "old"}, ["docs/c.md"], {"old/c.md": "c"}),
        (
            "move_file",
            {"path": "*.txt", "folder": "docs"},
            ["a.txt", "b.txt"],
            {"docs/a.txt": "a", "docs/b.txt": "b"},
        ),
        (
            "move_file",
            {"path": "a.txt", "destination": "b.txt", "overwrite": True},
            ["a.txt"],
            {"b.txt": "a"},
        ),
        ("copy_file", {"path": "a.txt"}, [], {"a_copy.txt": "a"}),
        ("copy_file", {"path": "a.txt", "folder": "docs"}, [], {"docs/a.txt": "a"}),
        ("copy_file", {"path": "docs", "destination": "backup"}, [], {"backup/c.md": "c"}),
        ("delete_file", {"path": "*.txt"}, ["a.txt", "b.txt"], {}),
        ("delete_file", {"path": "docs"}, ["docs/c.md"], {}),
    ],
)
def test_files_end_up_where_the_user_expects(user, intent, parameters, gone, arrived):
    user.approves(user.plans((intent, parameters)))
    expected = {path: text for path, text in FILES.items() if path not in gone} | arrived
    assert {path: data.decode() for path, data in user.files().items()} == expected


@pytest.mark.parametrize("intent", ["move_file", "copy_file"])
@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ({"path": "a.txt", "destination": "b.txt"}, "b.txt already exists"),
        ({"path": "docs", "folder": "docs/inner"}, "inside itself"),
        ({"path": "a.txt", "destination": "b.txt/c.txt"}, "b.txt is a file"),
        ({"path": "zebra.pdf", "folder": "docs"}, "There is no zebra.pdf"),
        ({"path": "*.pdf", "folder": "docs"}, "No file matches"),
    ],
)
def test_an_impossible_transfer_is_refused_with_its_cause(user, intent, parameters, said):
    result = user.plans((intent, parameters), confirm=False)
    assert result.status == "refused"
    assert said in result.answer_text


def test_a_command_that_changes_too_many_paths_is_refused(user, monkeypatch):
    monkeypatch.setattr("executors.stage.MAX_STAGED_PATHS", 3)
    result = user.plans(("move_file", {"path": "*.txt", "folder": "docs"}), confirm=False)
    assert "3 paths that one command may change" in result.answer_text
    assert sorted(user.files()) == sorted(FILES)
