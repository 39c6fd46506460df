"""The user's list of backends: its order, its rests, switching it, and what is never contacted."""

import io
import socket
import subprocess
import sys
from contextlib import closing, suppress
from email.utils import formatdate

import pytest

from agent.backends.choices import choices
from agent.backends.service import Service
from agent.checkup import check_up
from agent.engines import Engines
from agent.intent import llm_planner
from agent.intent import planner as planning
from agent.runtime import Runtime
from agent.settings import Settings, load_settings, variable
from executors.errors import SaysoError
from tests.backends.conftest import chat, compose, outcomes
from tests.backends.wire import Fails, Says
from tests.conftest import User
from tests.fakes import loaded
from tests.speech import spoken


def test_the_list_is_followed_in_order_and_only_the_last_text_is_kept(start, wires):
    wires["anthropic"].replies = [Fails(529, "Overloaded")]
    wires["openai"].replies = [Says("A false start", "dropped")]
    wires["ollama"].replies = [Says("The poem.")]
    user = start(llm="anthropic,openai,ollama")
    result = compose(user)
    assert user.files()["poem.txt"].strip() == b"The poem."
    assert outcomes(result) == [("anthropic", True), ("openai", True), ("ollama", False)]
    assert "Overloaded" in result.backends[0].passed_over
    assert not wires["groq"].requests
    assert user.runtime.history.turn("session", result.turn_id).backends == result.backends


def test_a_backend_that_just_failed_is_skipped_and_later_tried_again(start, wires):
    wires["groq"].replies = [Fails(401), Says("I am back.")]
    user = start(llm="groq,openai")
    chat(user)
    assert "a moment ago" in chat(user).backends[0].passed_over
    assert len(wires["groq"].asked) == 1
    user.runtime.engines.model.backends[0].rest("", 0)
    assert chat(user).answer_text == "I am back."


def test_the_only_backend_is_never_skipped(start, wires):
    wires["groq"].replies = [Fails(401), Says("I am back.")]
    user = start(llm="groq")
    assert [chat(user).status, chat(user).status] == ["failed", "done"]


def test_one_rejected_request_does_not_rest_the_backend(start, wires):
    wires["groq"].replies = [Fails(413, "Too large"), Says("Short enough.")]
    user = start(llm="groq,openai")
    assert [chat(user).answer_text, chat(user).answer_text] == ["Hello there.", "Short enough."]


def test_a_distant_retry_after_date_moves_on_at_once(start, wires):
    wires["groq"].replies = [Fails(429, headers={"Retry-After": formatdate(2**32, usegmt=True)})]
    assert outcomes(chat(start(llm="groq,openai"))) == [("groq", True), ("openai", False)]
    assert len(wires["groq"].asked) == 1


def test_when_all_fail_each_reason_is_given(start, wires):
    wires["groq"].replies, wires["openai"].replies = [Fails(401)], [Fails(404)]
    answer = chat(start(llm="groq,openai")).answer_text
    assert "GROQ_API_KEY" in answer
    assert "openai: It has no such model" in answer


@pytest.mark.parametrize(
    ("name", "field"), [("ollama", "ollama_host"), ("openai", "openai_base_url")]
)
def test_a_server_that_is_down_is_passed_over_with_the_remedy(start, name, field):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = {field: f"http://127.0.0.1:{unheard.getsockname()[1]}"}
        result = chat(start(llm=f"{name},groq", **address))
    assert result.answer_text == "Hello there."
    assert f"Start the server, or correct {variable(field)}" in result.backends[0].passed_over


def test_a_provider_without_a_key_is_refused_before_any_client_exists():
    with pytest.raises(SaysoError, match="ANTHROPIC_API_KEY is not set"):
        Service.named("anthropic", Settings()).client_options(None)


def test_a_cloud_first_list_is_ready_without_its_local_fallback(start, tmp_path):
    user = start(stt="groq,local", llm="anthropic,local", models=tmp_path / "models")
    engines = user.runtime.engines
    engines.recogniser.get()
    assert chat(user).status == "done"
    assert (engines.recogniser.state, engines.model.state) == ("ready", "ready")
    assert not (tmp_path / "models").exists()


def test_the_local_fallback_loads_when_it_is_needed(start, wires):
    wires["anthropic"].replies = [Fails(401)]
    result = chat(start(llm="anthropic,local"), "What is the capital of France? One word.")
    assert "Paris" in result.answer_text
    assert outcomes(result) == [("anthropic", True), ("local", False)]


def test_a_small_fallback_is_not_fetched_to_write_chinese(start, wires, tmp_path):
    wires["anthropic"].replies = [Fails(401)]
    result = chat(start(llm="anthropic,local", models=tmp_path / "models"), "给我讲一个笑话")
    assert result.status == "failed"
    assert "too small" in result.backends[1].passed_over
    assert not (tmp_path / "models").exists()


@pytest.mark.parametrize(("planner", "asked"), [("fast", 0), ("llm", 1)])
def test_a_small_fallback_plans_only_where_nothing_else_does(start, wires, planner, asked):
    wires["anthropic"].replies = [Fails(401)]
    wires["ollama"].facts["general.parameter_count"] = 1_000_000_000
    model = start(llm="anthropic,ollama", planner=planner).runtime.engines.model.get()
    with suppress(SaysoError):
        llm_planner.plan("list my files", model, [])
    assert (len(wires["anthropic"].asked), len(wires["ollama"].asked)) == (1, asked)


def test_requests_are_sized_for_the_backend_that_will_get_them(start, wires):
    wires["anthropic"].replies = [Fails(401)]
    wires["ollama"].facts["general.parameter_count"] = 1_000_000_000
    user = start(llm="anthropic,ollama")
    model = user.runtime.engines.model.get()
    assert (model.capable, model.context_tokens) == (True, 32_000)
    chat(user)
    assert (model.capable, model.context_tokens) == (False, 4096)


@pytest.mark.parametrize(
    ("changes", "leaves"),
    [
        ({"llm": "local"}, False),
        ({"llm": "openai"}, True),
        ({"llm": "openai", "openai_base_url": "http://localhost:8000/v1"}, False),
        ({"llm": "openai", "openai_base_url": "http://[::1]:8000/v1"}, False),
        ({"llm": "openai", "openai_base_url": "http://localhost.example/v1"}, True),
        ({"llm": "ollama"}, False),
        ({"llm": "ollama", "ollama_host": "0.0.0.0"}, False),
        ({"llm": "ollama", "ollama_host": "192.0.2.7"}, True),
    ],
)
def test_which_addresses_leave_the_machine(changes, leaves):
    (choice,) = choices("llm", Settings(**changes))
    assert choice.leaves_machine is leaves


def test_a_request_that_left_the_machine_is_noted_even_if_it_failed(start, wires):
    wires["ollama"].replies = [Fails(401)]
    user = start(llm="ollama,groq", ollama_model="gpt-oss:120b-cloud")
    assert [use.left_machine for use in chat(user).backends] == [True, False]
    assert [use.left_machine for use in chat(user).backends] == [False, False]


def test_switching_needs_no_restart_and_keeps_what_is_loaded(start, wires):
    wires["groq"].replies = [Says("From Groq.")]
    user = start(llm="ollama")
    recogniser = user.runtime.engines.recogniser
    chat(user)
    user.runtime.reconfigure(llm=["groq", "ollama"], groq_model="another")
    assert chat(user).answer_text == "From Groq."
    assert wires["groq"].asked[0].body["model"] == "another"
    user.runtime.reconfigure(llm=["ollama"])
    assert outcomes(chat(user)) == [("ollama", False)]
    assert [request.path for request in wires["ollama"].requests].count("/api/show") == 1
    assert user.runtime.engines.recogniser is recogniser


def test_a_model_that_was_switched_away_from_is_not_warmed_up(wired, wires):
    before = wired.changed(llm="ollama")
    engines = Engines(
        loaded("speech", "s"),
        loaded("planner", "p"),
        Engines.selected_by(before).model,
        loaded("embedder", "e"),
        loaded("reranker", "r"),
        loaded("turn detector", "t"),
    )
    engines.switched(before, wired.changed(llm="groq")).model.wait()
    engines.warm_up().join()
    assert not wires["ollama"].requests


def test_a_bad_switch_changes_nothing(start):
    user = start(llm="groq")
    with pytest.raises(SaysoError, match="SAYSO_LLM"):
        user.runtime.reconfigure(llm=["gemini"])
    assert chat(user).status == "done"


def test_with_keys_in_the_environment_a_default_turn_contacts_no_provider(
    wired, wires, monkeypatch
):
    monkeypatch.setattr("agent.settings.CHECKOUT", None)
    for name in "SAYSO_STT", "SAYSO_LLM":
        monkeypatch.delenv(name, raising=False)
    for field in "workspace", "home", "models", "local_model":
        monkeypatch.setenv(variable(field), str(getattr(wired, field)))
    for wire in wires.values():
        for field, value in wire.settings.items():
            monkeypatch.setenv(variable(field), value)
    with closing(Runtime(load_settings())) as runtime:
        result = User(runtime).says("", audio=io.BytesIO(spoken("What is the capital of France?")))
        check_up(runtime.settings)
    assert [(use.role, use.name) for use in result.backends] == [("stt", "local"), ("llm", "local")]
    assert not any(use.left_machine for use in result.backends)
    assert not any(wire.requests for wire in wires.values())


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import agent.cli.main as m; m.parser().format_help()", "pydantic numpy streamlit"),
        # The hub's library must wait until `.env` has been read, or it would miss HF_ENDPOINT.
        ("import agent.cli.serve", "openai anthropic groq ollama torch xllamacpp huggingface_hub"),
    ],
)
def test_what_is_not_selected_is_not_imported(code, unwanted):
    report = f"{code}; import sys; print(*set(sys.modules) & set({unwanted.split()}))"
    assert subprocess.check_output([sys.executable, "-c", report], text=True).strip() == ""


def test_a_service_plans_a_doubtful_request_before_anything_has_warmed_up(
    start, wires, monkeypatch
):
    monkeypatch.setattr(planning, "SURE_FROM", 2)
    wires["groq"].replies = [Says('{"steps": [{"intent": "list_files"}]}')]
    result = start(llm="groq").says("what have I got")
    assert (result.planner, result.status) == ("llm", "done")
