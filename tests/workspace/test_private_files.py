"""Hidden and ignored files stay out of listings, searches and later turns."""

import pytest

from executors.plan import IT

SECRET = "swordfish"
PRIVATE = [".env", "keys.txt", "build/out.txt", ".cache/note.txt", "docs/draft.md"]


@pytest.fixture(autouse=True)
def files(user, model):
    user.has(dict.fromkeys(PRIVATE, f"the password is {SECRET}\n"))
    user.has({"docs/open.md": "no password here\n", "keep.log": "kept\n"})
    user.has({".gitignore": "!\nodd\\\nkeys.txt\nbuild/\n*.log\n!keep.log\n"})
    user.has({"docs/.saysoignore": "draft.md\n"})
    model.replies = ["Fine."] * 4


def test_listings_searches_and_patterns_pass_them_over(user):
    (user.root / "link.txt").symlink_to(".env")
    listed = user.plans(("list_files", {})).steps[0].output
    assert listed.split() == ["docs/", "docs/open.md", "keep.log", "link.txt"]
    found = user.plans(("search_files", {"query": "password"})).steps[0].output
    assert found == "docs/open.md:1: no password here"
    asked = user.plans(("delete_file", {"path": "docs/*.md"}))
    assert [change.path for change in asked.pending.changes] == ["docs/open.md"]


def test_a_search_passes_over_a_copy_made_by_the_same_command(user):
    copy = ("copy_file", {"path": "keys.txt", "destination": "copy.txt"})
    assert user.plans(copy, ("search_files", {"query": SECRET})).steps[1].output == ""


def test_a_private_path_is_not_said_to_be_missing_or_empty(user):
    assert user.plans(("list_files", {"pattern": ".env"})).answer_text.startswith("Yes")
    assert "hidden or ignored" in user.plans(("list_files", {"folder": "build"})).answer_text


@pytest.mark.parametrize("path", PRIVATE)
def test_the_turn_that_names_one_may_use_it(user, model, path):
    user.plans(("read_file", {"path": path}), ("summarize_text", {"from_previous": True}))
    assert SECRET in repr(model.prompts)


READ = ("read_file", {"path": "keys.txt"})
RENAME = ("move_file", {"path": "keys.txt", "destination": "plain.txt"})


@pytest.mark.parametrize(
    "chain",
    [
        [READ],
        [("read_file", {"path": ".env"})],
        [("read_file", {"path": "link.txt"})],
        [READ, ("create_file", {"path": "new.txt"})],
        [READ, RENAME],
        [RENAME, ("read_file", {"path": "plain.txt"})],
        [READ, ("delete_file", {"path": "keys.txt"}), ("create_folder", {"path": "new"})],
        [("append_text", {"path": "keys.txt", "content": "more"})],
    ],
)
@pytest.mark.parametrize(
    "later",
    [
        ("summarize_text", {"from_previous": True}),
        ("summarize_text", {"path": IT}),
        ("edit_file", {"path": IT, "instruction": "tidy it up"}),
        ("general_chat", {"message": "what was that?"}),
    ],
)
def test_that_and_it_do_not_carry_one_into_a_later_turn(user, model, chain, later):
    (user.root / "link.txt").symlink_to(".env")
    assert user.plans(*chain).status in ("done", "needs_confirmation")
    user.plans(later)
    assert SECRET not in repr(model.prompts)
