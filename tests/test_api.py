import json
import re
import threading

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from agent import runtime as runtime_module
from agent.api import crowding, routes
from agent.pipeline import MAX_TEXT_CHARACTERS
from agent.results import EVENT_STREAM
from tests.fixed_plans import fixed_plans  # noqa: F401
from tests.serving import eventually
from tests.speech import spoken

CREATE = "create a file called notes.txt"
STREAM = {"Accept": EVENT_STREAM}


def client_of(runtime):
    app = FastAPI(openapi_url=None)
    app.mount("/api", routes.create_api(runtime))
    return TestClient(app, "http://localhost/api/")


@pytest.fixture
def api(runtime):
    return client_of(runtime)


@pytest.fixture
def stalled_turn(api, model, runtime):
    """A turn of the session "slow" whose model keeps writing until the test ends."""
    begun, over = threading.Event(), threading.Event()

    def write(_prompt, watch):
        begun.set()
        while not over.wait(0.01):
            watch("Well")
        return "Well"

    model.write = write
    body = {"session_id": "slow", "text": "Some words to shorten. " * 20, "summarize": True}
    asking = threading.Thread(target=api.post, args=["turn"], kwargs={"json": body})
    asking.start()
    assert begun.wait(60)
    yield runtime.latest_job("slow")
    over.set()
    asking.join()


def turn(api, text, **options):
    return api.post("turn", json={"session_id": "s", "text": text, **options}).json()


def confirm(api, result, session_id="s", approve=True):
    body = {"session_id": session_id, "id": result["pending"]["id"], "approve": approve}
    return api.post("confirm", json=body).json()


def events(reply):
    assert reply.headers["content-type"] == EVENT_STREAM
    return [json.loads(line) for line in reply.content.splitlines()]


def test_health_is_ready_once_the_models_are(api, runtime):
    runtime.engines.warm_up()
    eventually(lambda: runtime.engines.ready, 900)
    assert api.get("health").json().items() >= {"ok": True, "app": "sayso", "ready": True}.items()


def test_a_turn_has_the_documented_shape_and_writes_only_once_confirmed(api, user):
    result = turn(api, CREATE)
    assert result.items() >= {
        "session_id": "s", "state": "IDLE", "status": "needs_confirmation", "user_text": CREATE,
        "planner": "fast", "sources": [], "handoff_ticket": None, "audio_chunks": 0,
    }.items()  # fmt: skip
    assert result["turn_id"] and "notes.txt" in result["answer_text"]
    assert 0 < result["confidence"] <= 1
    assert {"intent_ms", "turn_total_ms"} <= result["latency_ms"].keys()
    (step,), (change,) = result["steps"], result["pending"]["changes"]
    assert (step["intent"], step["status"], step["output"]) == ("create_file", "staged", "")
    assert step["parameters"]["path"] == change["path"] == "notes.txt"
    assert change["kind"] == "create" and "diff" in change
    assert user.files() == {}
    done = confirm(api, result)
    assert (done["status"], done["pending"]) == ("done", None)
    assert list(user.files()) == ["notes.txt"]


def test_foreign_and_repeated_approvals_do_nothing(api, user):
    result = turn(api, CREATE)
    assert confirm(api, result, session_id="other")["status"] == "refused"
    assert confirm(api, result, approve=False)["status"] == "cancelled"
    assert confirm(api, result)["status"] == "refused"
    assert user.files() == {}


def test_a_repeated_turn_id_repeats_nothing(api, user):
    first, again = (turn(api, CREATE, turn_id="once", confirm=False) for _ in range(2))
    assert first == again
    assert list(user.files()) == ["notes.txt"]


def test_plan_only_stages_nothing(api, user):
    result = turn(api, CREATE, plan_only=True, confirm=False)
    assert [step["intent"] for step in result["steps"]] == ["create_file"]
    assert (result["pending"], user.files()) == (None, {})


def test_undo_and_redo(api, user):
    turn(api, CREATE, confirm=False)
    assert api.post("undo", json={"session_id": "s"}).json()["status"] == "done"
    assert user.files() == {}
    api.post("undo", json={"session_id": "s", "redo": True})
    assert list(user.files()) == ["notes.txt"]


def test_the_event_stream_builds_the_result_and_replays(api, model):
    model.replies.append("Paris is the capital of France.")
    body = {"session_id": "s", "turn_id": "t", "text": "What is the capital of France?"}
    first, again = (events(api.post("turn", json=body, headers=STREAM)) for _ in range(2))
    assert first == again
    kinds = [event["type"] for event in first]
    assert kinds[0] == "transcript.final" and kinds[-1] == "turn.result"
    assert kinds.index("turn.planned") < kinds.index("step.output")
    written = ""
    for event in first:
        if event["type"] == "step.output":
            written = written[: event["kept"]] + event["text"]
    assert written == first[-1]["result"]["answer_text"] == "Paris is the capital of France."


@pytest.mark.slow
def test_a_recording_is_planned(api):
    recording = spoken("Create a file called notes dot text.")
    reply = api.post("turn/audio?session_id=s", content=recording, headers=STREAM)
    result = events(reply)[-1]["result"]
    assert [change["path"] for change in result["pending"]["changes"]] == ["notes.txt"]
    assert "asr_ms" in result["latency_ms"]


@pytest.mark.slow
def test_transcribe_acts_on_nothing(api, runtime):
    heard = api.post("transcribe", content=spoken("Delete all my files.")).json()
    assert "delete all my files" in heard["text"].lower()
    assert heard["language"] == "en"
    assert "".join(word["text"] for word in heard["words"]).strip() == heard["text"]
    assert runtime.history.turns() == []


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"junk" * 999, "not audio")])
def test_unreadable_audio_is_named(api, content, cause):
    reply = api.post("transcribe", content=content)
    assert reply.status_code == 422 and cause in reply.json()["detail"]
    streamed = events(api.post("transcribe", content=content, headers=STREAM))[-1]["result"]
    for result in streamed, api.post("turn/audio?session_id=s", content=content).json():
        assert result["status"] == "failed" and cause in result["answer_text"]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b'{"session_id": "s", "text": ',
        b"[]",
        b"\xff\xfe\xfd",
        b"[" * 100_000,
        b'{"text": "hello"}',
        b'{"session_id": "", "text": "hello"}',
        b'{"session_id": "s", "text": null}',
        b'{"session_id": "\\ud800", "text": "hello"}',
        json.dumps({"session_id": "s", "text": "a" * (MAX_TEXT_CHARACTERS + 1)}).encode(),
    ],
    ids=lambda body: repr(body[:30]),
)
def test_a_bad_body_gets_a_short_explanation(api, body):
    reply = api.post("turn", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code in (400, 422)
    assert reply.json()["detail"] and len(reply.content) < 500


def test_json_sent_as_a_form_is_told_the_content_type(api):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = api.post("turn", content='{"session_id": "s", "text": "hello"}', headers=form)
    assert reply.status_code == 415 and "application/json" in reply.json()["detail"]


def test_an_audio_turn_needs_a_session(api):
    (fault,) = api.post("turn/audio", content=b"junk").json()["detail"]
    assert fault["loc"] == ["query", "session_id"]


@pytest.mark.parametrize("route", ["turn", "transcribe", "turn/audio?session_id=s"])
@pytest.mark.parametrize("declares_length", [True, False])
def test_an_oversized_body_is_refused(runtime, monkeypatch, route, declares_length):
    monkeypatch.setattr(routes, "MAX_JSON_BYTES", 100)
    monkeypatch.setattr(routes, "MAX_AUDIO_BYTES", 100)
    body = b" " * 101
    reply = client_of(runtime).post(route, content=body if declares_length else iter([body]))
    assert reply.status_code == 413


def test_too_many_turns_at_once_are_turned_away(api, stalled_turn, monkeypatch):
    monkeypatch.setattr(runtime_module, "MAX_TURNS_AT_ONCE", 1)
    reply = api.post("turn", json={"session_id": "s", "text": CREATE})
    assert (reply.status_code, reply.headers["Retry-After"]) == (429, "1")
    assert api.get("health").status_code == 200


def test_too_many_open_requests_are_turned_away_until_one_ends(api, stalled_turn, monkeypatch):
    monkeypatch.setattr(crowding, "MOST_OPEN_REQUESTS", 1)
    repeat = {"session_id": "slow", "turn_id": stalled_turn.result.turn_id, "text": ""}
    for reply in api.post("transcribe", content=b"junk"), api.post("turn", json=repeat):
        assert reply.status_code == 429 and "Try again" in reply.json()["detail"]
    assert api.get("health").status_code == 200
    assert api.post("interrupt/slow").status_code == 200
    eventually(lambda: api.post("transcribe", content=b"junk").status_code == 422)


def test_interrupt_stops_a_turn(api, stalled_turn):
    reply = api.post("interrupt/slow").json()
    assert reply == {"session_id": "slow", "cleared_audio_chunks": 0, "state": "IDLE"}
    eventually(lambda: stalled_turn.finished)
    assert stalled_turn.result.status == "cancelled"


def test_the_docs_page_loads_only_its_own_files(api):
    page = api.get("docs").text
    assert not re.search(r"https?://", page)
    links = re.findall(r"""(?:src=|href=|url: )["'](/[^"']+)""", page)
    assert len(links) >= 3
    assert all(api.get(f"http://localhost{link}").status_code == 200 for link in links)
    route = api.get("openapi.json").json()["paths"]["/turn/audio"]["post"]
    assert "session_id" in [parameter["name"] for parameter in route["parameters"]]
