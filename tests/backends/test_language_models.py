"""Each SDK, unpatched, against a loopback server that speaks its service's format."""

import json
import threading

import jsonschema
import pytest

from agent.engines import Engines
from agent.intent import llm_planner
from agent.intent.recovery import recover_steps
from agent.llm.requests import sounds_small
from agent.turn_request import TurnRequest
from executors.actions import registry
from executors.errors import CutOff
from executors.plan import Step
from executors.text_model import Prompt
from tests.backends.conftest import chat, compose
from tests.backends.wire import KEY, Fails, Says, Stalls

PROMPT = Prompt.single("Be brief.", "Say hello", 100)


@pytest.fixture(params=["openai", "groq", "anthropic", "ollama"])
def wire(request, wires):
    return wires[request.param]


def model_of(wired, name, **changes):
    return Engines.selected_by(wired.changed(llm=name, **changes)).model.get()


def test_the_answer_becomes_the_file_and_the_result_names_the_backend(start, wire):
    wire.replies = [Says("Roses are red, 玫瑰是红的.")]
    user = start(llm=wire.name)
    result = compose(user)
    assert user.files()["poem.txt"].decode().strip() == "Roses are red, 玫瑰是红的."
    (use,) = result.backends
    assert (use.role, use.name, use.passed_over, use.left_machine) == ("llm", wire.name, "", False)
    assert use.model == wire.asked[0].body["model"]
    assert KEY in wire.asked[0].headers["authorization"]


def test_text_is_shown_before_the_stream_ends(wired, wire):
    gate, seen = threading.Event(), []
    wire.replies = [Says("First 8.Then the rest.", gate=gate)]

    def watch(text):
        seen.append(text)
        if text == "First 8.":
            gate.set()
        return False

    text = model_of(wired, wire.name).write(PROMPT, watch)
    assert gate.is_set()
    assert text == seen[-1] == "First 8.Then the rest."


def test_the_watcher_can_end_a_stream_that_would_go_on(wired, wire):
    wire.replies = [Says("Enough.", "stalled")]
    assert model_of(wired, wire.name).write(PROMPT, bool) == "Enough."


@pytest.mark.parametrize(
    ("reply", "requests", "told"),
    [
        (Fails(401, f"Incorrect API key provided: {KEY}"), 1, "_API_KEY"),
        (Fails(404, "The model has been retired"), 1, "has been retired"),
        (Fails(429, "Slow down", {"Retry-After": "120"}), 1, "rate limit"),
        (Fails(500), 3, "(500): Something went wrong"),
        (Fails(400, f"Bad header {KEY}"), 1, "Bad header [key]"),
        (Says("Half a poe", "closed"), 3, "broke off"),
        (Says("Half a poe", "dropped"), 3, "broke off"),
        (Says("Half a poe", "length"), 1, "length limit"),
        (Says("Half a poe", "schema_enforcement_failed"), 1, "without a complete answer"),
        (Says(" \n"), 1, "empty"),
    ],
)
def test_a_failure_is_explained_and_writes_nothing(start, wire, caplog, reply, requests, told):
    wire.replies = [reply]
    user = start(llm=wire.name)
    result = compose(user)
    assert result.status == "failed"
    assert told in result.answer_text
    assert len(wire.asked) == requests
    assert not user.files()
    assert KEY not in result.model_dump_json() + caplog.text
    kept = filter(lambda path: path.is_file(), user.runtime.settings.home.rglob("*"))
    assert not any(KEY.encode() in file.read_bytes() for file in kept)


@pytest.mark.parametrize("reply", [Stalls(), Says("Half a poe", "stalled")])
def test_a_stall_times_out_and_is_not_retried(start, wire, reply):
    wire.replies = [reply]
    user = start(llm=wire.name, timeout_seconds=1)
    assert "SAYSO_TIMEOUT_SECONDS" in compose(user).answer_text
    assert len(wire.asked) <= 1
    assert not user.files()


def test_a_stalled_turn_can_be_stopped(start, wire):
    wire.replies = [Stalls()]
    step = Step(intent="general_chat", parameters={"message": "Hello"})
    job = start(llm=wire.name).runtime.submit(TurnRequest("session", "Hello", steps=(step,)))
    assert wire.was_asked.wait(60)
    job.cancel()
    assert job.wait().status == "cancelled"


def test_retry_after_is_waited_for(start, wire, monkeypatch):
    pauses = []
    monkeypatch.setattr("agent.jobs.Job.pause", lambda _, seconds: pauses.append(seconds))
    wire.replies = [Fails(429, "Slow down", {"Retry-After": "7"}), Says("Hello again.")]
    assert chat(start(llm=wire.name)).answer_text == "Hello again."
    assert [pause for pause in pauses if pause] == [7]


def test_a_retry_starts_the_text_over(start, wire):
    wire.replies = [Says("A false start", "dropped"), Says("The poem.")]
    user = start(llm=wire.name)
    compose(user)
    assert user.files()["poem.txt"].strip() == b"The poem."


def test_a_cut_off_reaches_the_caller(wired, wire):
    wire.replies = [Says("Too lo", "length")]
    with pytest.raises(CutOff):
        model_of(wired, wire.name).write(PROMPT, lambda _: False)


@pytest.mark.parametrize("name", ["openai", "groq", "anthropic"])  # Ollama's format has none
def test_a_refusal_is_final_and_writes_nothing(start, wires, name):
    wires[name].replies = [Says("I would rather", "refusal")]
    user = start(llm=f"{name},ollama")
    result = compose(user)
    assert (result.status, user.files()) == ("refused", {})
    assert "declined" in result.answer_text
    assert not wires["ollama"].requests


def test_thoughts_in_the_text_are_left_out(start, wires):
    wires["openai"].replies = [Says("<think>Roses, perhaps?</think>\n\nViolets are blue.")]
    assert chat(start(llm="openai")).answer_text == "Violets are blue."


def test_a_loopback_server_is_never_reached_through_a_proxy(start, wires, wire, monkeypatch):
    proxy = wires["groq" if wire.name == "openai" else "openai"]
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url)
    assert chat(start(llm=wire.name)).answer_text == "Hello there."
    assert not proxy.requests


def test_own_server_needs_no_key_and_gets_requests_that_fit_its_window(wired, wires):
    model = model_of(wired, "openai", openai_api_key=None, context_tokens=5000)
    model.write(PROMPT, lambda _: False)
    body = wires["openai"].asked[0].body
    assert PROMPT.max_tokens < body["max_completion_tokens"] < model.context_tokens == 5000
    assert body["store"] is False
    assert not {"temperature", "max_tokens", "stop"} & set(body)


def test_ollama_gets_a_context_size_and_may_not_truncate(wired, wires):
    model = model_of(wired, "ollama", context_tokens=50_000)
    model.write(PROMPT, lambda _: False)
    body = wires["ollama"].asked[0].body
    assert body["options"]["num_ctx"] == model.context_tokens == 8192
    assert (body["truncate"], body["shift"], body["think"]) == (False, False, False)


@pytest.mark.parametrize(("count", "capable"), [(1_700_000_000, False), (6_740_000_000, True)])
def test_ollama_is_capable_by_its_parameter_count(wired, wires, count, capable):
    wires["ollama"].facts["general.parameter_count"] = count
    assert model_of(wired, "ollama").capable is capable


def test_ollama_defaults_to_its_newest_chat_model_that_runs_here(start, wires):
    wires["ollama"].models = ["nomic-embed-text:latest", "gpt-oss:120b-cloud", "new:8b", "old:8b"]
    (use,) = chat(start(llm="ollama", ollama_model="")).backends
    assert (use.model, use.left_machine) == ("new:8b", False)


@pytest.mark.parametrize(
    ("name", "small"),
    [
        ("HuggingFaceTB/SmolLM2-1.7B-Instruct", True),
        ("smollm2:135m", True),
        ("Qwen/Qwen3-30B-A3B", False),
        ("mixtral:8x7b", False),
        ("gpt-6-luna", False),
    ],
)
def test_size_in_a_name(name, small):
    assert sounds_small(name) is small


def sent_schema(wire):
    body = wire.asked[0].body
    if wire.name == "ollama":
        return body["format"]
    if wire.name == "anthropic":
        return body["output_config"]["format"]["schema"]
    assert body["response_format"]["json_schema"]["strict"]
    return body["response_format"]["json_schema"]["schema"]


def unstated(part):
    """What a model writes for a property that it must give and has no value for."""
    if "null" in part.get("type", ""):
        return None
    return (
        part["enum"][0]
        if "enum" in part
        else {"string": "", "integer": 0, "boolean": False}[part["type"]]
    )


def test_a_plan_is_bound_to_a_schema_that_the_service_takes(start, wire):
    plan = {"steps": [{"intent": "create_folder", "path": "drafts"}]}
    wire.replies = [Says(json.dumps(plan))]
    result = start(llm=wire.name, planner="llm").says("make a folder called drafts")
    assert [change.path for change in result.pending.changes] == ["drafts"]
    schema = sent_schema(wire)
    if wire.name == "ollama":
        assert schema == llm_planner.schema()
        return
    variants = schema["properties"]["steps"]["items"]["anyOf"]
    assert len(variants) > len(registry())
    for variant in variants:
        assert variant["required"] == list(variant["properties"])
        assert variant["additionalProperties"] is False
        step = {name: unstated(part) for name, part in variant["properties"].items()}
        jsonschema.validate({"steps": [step]}, schema)
        assert recover_steps(json.dumps({"steps": [step]})) == [Step(intent=step["intent"])]
    if wire.name == "anthropic":
        assert '"null"' not in json.dumps(schema)
        assert "maxItems" not in schema["properties"]["steps"]
