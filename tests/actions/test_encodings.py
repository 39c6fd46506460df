import codecs

import pytest

from executors.fingerprint import HASHED_UP_TO_BYTES

ENGLISH = "Café list\nbuy milk\nit’s 5 €\n"
CHINESE = "会议记录：周五之前提交预算。\nbuy milk\n下周一开会讨论。\n"
LATE = "plain line of text\n" * 20_000 + "buy milk\ncafé\n"
FORMS = {
    "CRLF": (ENGLISH, b"", "utf-8", "\r\n"),
    "CR": (ENGLISH, b"", "utf-8", "\r"),
    "BOM": (ENGLISH, codecs.BOM_UTF8, "utf-8", "\n"),
    "UTF-16 LE": (CHINESE, codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
    "UTF-16 BE": (CHINESE, codecs.BOM_UTF16_BE, "utf-16-be", "\n"),
    "GBK": (CHINESE, b"", "gbk", "\r\n"),
    "Windows-1252": (ENGLISH, b"", "cp1252", "\r\n"),
    "late Windows-1252": (LATE, b"", "cp1252", "\n"),
    "late UTF-8": (LATE, b"", "utf-8", "\n"),
    "long ASCII": (LATE.replace("é", "e"), b"", "utf-8", "\n"),
}


def saved(form, text):
    _, mark, encoding, newline = FORMS[form]
    return mark + text.replace("\n", newline).encode(encoding)


@pytest.mark.parametrize("form", FORMS)
def test_edits_keep_the_encoding_line_endings_and_mode(user, form):
    text = FORMS[form][0]
    user.has({"a.txt": saved(form, text)})
    (user.root / "a.txt").chmod(0o755)
    asked = user.plans(
        ("edit_file", {"path": "a.txt", "old": "milk", "new": "tea"}),
        ("append_text", {"path": "a.txt", "content": "été\nend"}),
        ("append_text", {"path": "a.txt", "content": "top", "at_top": True}),
    )
    assert "+été\n+end" in asked.pending.changes[0].diff
    user.approves(asked)
    assert user.files()["a.txt"] == saved(form, f"top\n{text.replace('milk', 'tea')}été\nend\n")
    assert (user.root / "a.txt").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_read_and_searched(user, form):
    text = FORMS[form][0]
    user.has({"a.txt": saved(form, text)})
    assert user.plans(("read_file", {"path": "a.txt"})).steps[0].output[:100] == text[:100]
    last = text.splitlines()[-1]
    assert user.plans(("search_files", {"query": last})).steps[0].output.endswith(last)


def test_a_described_edit_keeps_the_form_too(user, model):
    user.has({"a.txt": saved("Windows-1252", ENGLISH)})
    model.replies = [f"```\n{ENGLISH}buy bread\n```"]
    user.plans(("edit_file", {"path": "a.txt", "instruction": "add bread"}), confirm=False)
    assert user.files()["a.txt"] == saved("Windows-1252", f"{ENGLISH}buy bread\n")


def test_text_that_the_encoding_cannot_hold_is_refused(user):
    user.has({"a.txt": saved("Windows-1252", ENGLISH)})
    result = user.plans(("append_text", {"path": "a.txt", "content": "牛奶"}))
    assert result.answer_text == "a.txt is saved as cp1252, which cannot hold '牛'."


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR milk", bytes(range(256)) * 4])
@pytest.mark.parametrize(
    ("intent", "parameters"),
    [
        ("append_text", {"content": "x"}),
        ("edit_file", {"old": "milk", "new": "tea"}),
        ("read_file", {}),
        ("summarize_text", {}),
    ],
)
def test_a_binary_file_is_declined(user, data, intent, parameters):
    user.has({"a.txt": data})
    result = user.plans((intent, {"path": "a.txt", **parameters}), confirm=False)
    assert (result.status, result.answer_text) == ("refused", "a.txt is not a text file.")
    assert user.files() == {"a.txt": data}


def test_bytes_survive_an_edit_even_where_the_encoding_shows_too_late_to_be_recognised(user):
    data = LATE.replace("café", "会议记录").encode("gbk")
    user.has({"a.txt": data})
    user.plans(("edit_file", {"path": "a.txt", "old": "milk", "new": "tea"}), confirm=False)
    assert user.files()["a.txt"] == data.replace(b"milk", b"tea")


@pytest.mark.parametrize("form", [form for form in FORMS if "late" not in form])
@pytest.mark.parametrize("added", ["the end", "été"])
def test_a_line_added_to_a_large_file_keeps_its_form_and_can_be_undone(user, form, added):
    text = FORMS[form][0]
    text = (text * (HASHED_UP_TO_BYTES // len(text.encode("gbk", "replace")) + 1)).rstrip()
    user.has({"a.txt": saved(form, text)})
    (user.root / "a.txt").chmod(0o755)
    asked = user.plans(("append_text", {"path": "a.txt", "content": added}))
    assert asked.pending.changes[0].diff.endswith(f"\n+{text.rpartition(chr(10))[2]}\n+{added}")
    user.approves(asked)
    assert user.files()["a.txt"] == saved(form, f"{text}\n{added}\n")
    assert (user.root / "a.txt").stat().st_mode & 0o777 == 0o755
    user.plans(("undo", {}))
    assert user.files()["a.txt"] == saved(form, text)


def test_a_large_file_whose_end_is_ascii_is_read_whole_for_its_encoding(user):
    text = ENGLISH + "plain\n" * (HASHED_UP_TO_BYTES // 6)
    user.has({"a.txt": text.encode("cp1252")})
    user.plans(("append_text", {"path": "a.txt", "content": "été"}), confirm=False)
    assert user.files()["a.txt"] == f"{text}été\n".encode("cp1252")


def test_later_steps_see_all_of_a_large_file_that_was_added_to(user):
    text = "first\n" + "line\n" * (HASHED_UP_TO_BYTES // 5)
    user.has({"a.txt": text})
    add = "append_text", {"path": "a.txt", "content": "last"}
    assert user.plans(add).pending.changes[0].diff.startswith("@@ at the end of the file @@\n line")
    move = "move_file", {"path": "a.txt", "destination": "b.txt"}
    user.plans(add, move, ("append_text", {"path": "b.txt", "content": "more"}), confirm=False)
    assert user.files() == {"b.txt": f"{text}last\nmore\n".encode()}


def test_a_large_file_that_grew_after_the_preview_is_left_alone(user):
    text = "line\n" * (HASHED_UP_TO_BYTES // 4)
    user.has({"a.txt": text})
    asked = user.plans(("append_text", {"path": "a.txt", "content": "last"}))
    user.has({"a.txt": f"{text}own\n"})
    assert user.approves(asked).status == "refused"
    assert user.files() == {"a.txt": f"{text}own\n".encode()}
