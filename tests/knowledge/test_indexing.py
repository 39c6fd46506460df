"""What is indexed, and how the index follows its files."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.knowledge import extraction, shelves
from agent.knowledge.passages import MOST_CHARACTERS, passages_in
from agent.places import knowledge_folder
from agent.tables import Table
from executors.errors import Refused, SaysoError
from tests.knowledge.conftest import catch_up
from tests.knowledge.documents import ABOUT_REFUNDS, POLICY, SHIPPING, json_lines, pdf


def test_a_changed_ignored_or_deleted_file_stops_being_cited(user, ask):
    user.has({"policy.txt": POLICY})
    assert "14 days" in ask(ABOUT_REFUNDS).answer_text
    user.has({"policy.txt": POLICY.replace("14", "30")})
    assert "30 days" in ask(ABOUT_REFUNDS).answer_text
    user.has({".gitignore": "policy.txt"})
    assert ask(ABOUT_REFUNDS).status == "refused"
    (user.root / ".gitignore").unlink()
    assert ask(ABOUT_REFUNDS).status == "done"
    (user.root / "policy.txt").unlink()
    assert ask(ABOUT_REFUNDS).status == "refused"
    catch_up(user.runtime)
    stored = knowledge_folder(user.runtime.settings).glob("*.db*")
    assert not any(b"harbour" in file.read_bytes() for file in stored)


def test_nothing_is_cited_from_a_stale_index_while_the_indexer_lags(user, ask):
    user.has({"policy.txt": POLICY})
    catch_up(user.runtime)
    user.runtime.library.indexer.close()
    user.has({"policy.txt": SHIPPING})
    assert ask(ABOUT_REFUNDS).sources == []


def test_hidden_files_and_links_are_left_out(user, tmp_path):
    (tmp_path / "outside.txt").write_text(POLICY)
    user.has({".secret.txt": POLICY, ".private/policy.txt": POLICY})
    (user.root / "out.txt").symlink_to(tmp_path / "outside.txt")
    (user.root / "in.txt").symlink_to(user.root / ".secret.txt")
    assert catch_up(user.runtime).passages == 0


def test_unreadable_files_are_named_and_the_rest_is_indexed(user, ask):
    records = json_lines({"content": POLICY}, [1], {"title": "no content"}) + "\n{broken"
    user.has(
        {
            "a.pdf": b"junk",
            "b.pdf": pdf([]),
            "c.docx": b"junk",
            "d.txt": bytes(range(256)) * 9,
            "e.jsonl": records,
        }
    )
    problems = {
        path[-6:].split("/")[-1][-5:]: why for path, why in catch_up(user.runtime).problems.items()
    }
    assert len(problems) == 5
    assert "scanned" in problems["b.pdf"] and "not a text file" in problems["d.txt"]
    assert problems["jsonl"].endswith("2, 3, 4.")
    assert ask(ABOUT_REFUNDS).sources[0].doc_id == "e.jsonl:1"


def test_only_what_changed_is_read_and_embedded_again(user, monkeypatch):
    records = [
        {"doc_id": number, "content": f"Shelf {number} holds atlases."} for number in range(3)
    ]
    user.has({"a.jsonl": json_lines(*records), "b.txt": POLICY})
    catch_up(user.runtime)
    embedder, read, embedded = user.runtime.engines.embedder.get(), [], []
    real_read, real_meanings = extraction.read, embedder.meanings
    monkeypatch.setattr(extraction, "read", lambda *it: read.append(it[1]) or real_read(*it))
    monkeypatch.setattr(embedder, "meanings", lambda it: embedded.extend(it) or real_meanings(it))
    user.has({"a.jsonl": json_lines(*records[1:], {"doc_id": 9, "content": "A new shelf."})})
    assert catch_up(user.runtime).passages == 4
    assert read == ["a.jsonl"] and len(embedded) == 1


def test_an_added_folder_is_followed_until_it_is_removed(runtime, ask, tmp_path):
    (folder := tmp_path / "handbook").mkdir()
    runtime.library.added.add(folder)
    assert "no file that Sayso reads" in catch_up(runtime).problems[str(folder)]
    (folder / "policy.md").write_text(POLICY)
    assert ask(ABOUT_REFUNDS).sources[0].doc_id == "handbook/policy.md"
    runtime.library.added.remove(folder)
    assert ask(ABOUT_REFUNDS).status == "refused" and (folder / "policy.md").exists()


def test_an_upload_stays_in_its_folder_and_other_kinds_are_refused(runtime):
    added = runtime.library.added
    place = added.upload("../../policy.txt", POLICY.encode())
    assert added.is_upload(place)
    added.remove(place)
    assert not place.exists()
    with pytest.raises(Refused, match="cannot index"):
        added.upload("song.mp3", b"")


def test_limits_are_named(user, monkeypatch):
    monkeypatch.setattr(shelves, "MOST_WORKSPACE_FILES", 2)
    user.has({"a.log": "x " * shelves.MOST_WORKSPACE_TEXT_BYTES, "b.txt": "b", "deep/c.txt": "c"})
    status = catch_up(user.runtime)
    assert status.passages == 1
    assert sorted(it[:7] for it in status.problems.values()) == ["It is o", "Only th"]


@pytest.mark.parametrize(
    "table",
    [
        'Item,Price\n"Tea, green",3\n',
        "Item;Price\nTea, green;3\n",
        "Item\tPrice\n\nTea, green\t3\n\t\n",
        'Price list,\n,\nItem,Price\n"Tea,\ngreen", 3\n',
        "sep=;\nItem;Price\nTea, green;3\n",
    ],
)
def test_a_row_keeps_its_columns_names(table):
    assert list(Table.parse(table).spelled_out())[-1] == "Item: Tea, green; Price: 3"


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["word " * 70, "End. ", "\n", "\n\n", "句子。" * 50, "x" * 1500])))
def test_passages_lose_nothing_and_stay_short(parts):
    passages = list(passages_in(text := "".join(parts)))
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(0 < len(passage) <= MOST_CHARACTERS for passage in passages)


def test_a_title_with_a_comma_is_no_header_and_a_stray_quote_is_named():
    assert Table.parse("Prices, March\nitem,price,stock\ntea,3,9\n").header == [
        "item",
        "price",
        "stock",
    ]
    with pytest.raises(SaysoError, match="after line 2"):
        Table.parse('item,note\ntea,hot\nrice,"um\nsalt,fine\n')
