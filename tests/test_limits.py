"""The documented limits, at the last size that passes and the first that does not."""

import io
import wave

import pytest

from agent.api.knowledge_routes import MOST_QUESTION_CHARACTERS
from agent.api.routes import MAX_JSON_BYTES
from agent.audio import decoding
from agent.intent.recovery import MAX_NESTING, MAX_REPLY_CHARACTERS, recover_steps
from agent.pipeline import MAX_TEXT_CHARACTERS
from executors.actions.list_files import MAX_LISTED
from executors.actions.search_files import MAX_HITS
from executors.journal import MAX_UNDO_BYTES
from executors.stage import MAX_TEXT_BYTES
from executors.workspace import MAX_DEPTH
from tests.fixed_plans import fixed_plans  # noqa: F401
from tests.test_api import api  # noqa: F401

at_and_over = pytest.mark.parametrize("over", [0, 1], ids=["at", "over"])


@at_and_over
def test_the_length_of_a_request(user, over):
    result = user.says("buy milk".ljust(MAX_TEXT_CHARACTERS + over, "!"))
    assert result.status == ("refused" if over else "needs_confirmation")


@at_and_over
def test_the_size_of_a_json_body(api, over):  # noqa: F811
    body = b'{"session_id": "s"}'.ljust(MAX_JSON_BYTES + over)
    reply = api.post("undo", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == (413 if over else 200)


@at_and_over
def test_the_length_of_a_question(api, over):  # noqa: F811
    reply = api.post("kb/ask", json={"question": "a" * (MOST_QUESTION_CHARACTERS + over)})
    assert reply.status_code == (422 if over else 200)


@at_and_over
def test_the_length_of_a_recording(over, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_HOURS", 1 / 60)
    seconds = 60 + over
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(2 * 8000 * seconds))
    file.seek(0)
    if over:
        with pytest.raises(decoding.BadAudio, match="longer than the limit"):
            decoding.decode(file)
    else:
        assert len(decoding.decode(file)) == seconds * decoding.SAMPLE_RATE


@at_and_over
def test_the_length_and_nesting_of_a_plan(over):
    long = '{"intent": "undo"}'.ljust(MAX_REPLY_CHARACTERS + over)
    inner = MAX_NESTING + over - 1
    deep = f'{{"intent": "undo", "note": {"[" * inner}{"]" * inner}}}'
    assert [recover_steps(reply) is None for reply in (long, deep)] == [bool(over)] * 2


@at_and_over
def test_the_depth_of_a_path(user, over):
    path = "d/" * (MAX_DEPTH + over) + "a.txt"
    result = user.plans(("create_file", {"path": path}), confirm=False)
    assert (result.status, list(user.files())) == (("refused", []) if over else ("done", [path]))


@pytest.mark.parametrize(
    ("intent", "limit"), [("read_file", MAX_TEXT_BYTES), ("delete_file", MAX_UNDO_BYTES)]
)
def test_a_file_over_its_limit_is_refused_and_stays(user, intent, limit):
    with (file := user.root / "large.txt").open("wb") as sparse:
        sparse.truncate(limit + 1)
    result = user.plans((intent, {"path": file.name}), confirm=False)
    assert result.status == "refused" and ("MB" in result.answer_text or "GB" in result.answer_text)
    assert file.stat().st_size == limit + 1
    file.unlink()


@at_and_over
@pytest.mark.parametrize(
    ("step", "limit"),
    [(("list_files", {}), MAX_LISTED), (("search_files", {"query": "milk"}), MAX_HITS)],
    ids=["listing", "search"],
)
def test_the_number_of_files_shown(user, step, limit, over):
    user.has({f"{number}.txt": "milk" for number in range(limit + over)})
    result = user.plans(step)
    assert result.steps[0].output.count(".txt") == limit
    assert ("more" in result.steps[0].output.lower()) == bool(over)
