"""The sidebar's choice, the settings page and the cards' notes."""

import stat

import pytest
from streamlit.testing.v1 import AppTest

from agent.env_file import read_variables
from agent.results import BackendUse, TurnResult
from agent.ui.backends import backend_choice, backend_notes, forget_listings
from agent.ui.settings_page import settings_page
from tests.backends.conftest import chat, outcomes
from tests.backends.wire import Fails


def shown(part, argument):
    def page(part, argument):
        part(argument)

    forget_listings()
    app = AppTest.from_function(page, args=(part, argument), default_timeout=120).run()
    assert not app.exception
    return app


def words(app):
    return "\n".join(element.value for element in [*app.text, *app.caption])


def test_the_sidebar_switches_backend_model_and_fallbacks(start, wires):
    wires["groq"].models = ["big-model", "whisper-large-v3"]
    user = start()
    app = shown(backend_choice, user.runtime)
    assert not any(wire.requests for wire in wires.values())
    app.selectbox(key="llm_backend").select("groq").run()
    assert app.selectbox(key="groq_model").options == ["big-model", "openai/gpt-oss-120b"]
    app.selectbox(key="groq_model").select("big-model").run()
    app.multiselect(key="llm_fallbacks").select("openai").run()
    assert user.runtime.settings.llm == ("groq", "openai")
    wires["groq"].replies = [Fails(401)]
    assert outcomes(chat(user)) == [("groq", True), ("openai", False)]
    assert wires["groq"].asked[0].body["model"] == "big-model"
    assert not wires["anthropic"].requests + wires["ollama"].requests


@pytest.mark.parametrize("fault", [None, Fails(401)])
def test_reruns_do_not_ask_for_the_models_again(start, wires, fault):
    wires["anthropic"].listing_fault = fault
    app = shown(backend_choice, start(llm="anthropic").runtime).run().run()
    assert len(wires["anthropic"].requests) == 1
    assert ("ANTHROPIC_API_KEY" in words(app)) == bool(fault)


def test_a_tab_follows_another_tabs_choice(start):
    runtime = start(llm="groq").runtime
    app = shown(backend_choice, runtime)
    runtime.reconfigure(llm=["openai"])
    assert app.run().selectbox(key="llm_backend").value == "openai"
    assert runtime.settings.llm == ("openai",)


def test_a_saved_key_is_used_at_once_and_never_shown(start, wires):
    user = start(llm="groq")
    file = user.runtime.settings.home / ".env"
    app = shown(settings_page, user.runtime)
    app.text_input(key="groq_api_key").set_value(" fresh-key ")
    app.button(key="save_groq_api_key").click().run()
    assert read_variables(file) == {"GROQ_API_KEY": "fresh-key"}
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert not any("fresh-key" in str(getattr(element, "proto", "")) for element in app.main)
    assert app.text_input(key="groq_api_key").value == ""
    chat(user)
    assert wires["groq"].asked[0].headers["authorization"] == "Bearer fresh-key"
    app.button(key="remove_groq_api_key").click().run()
    assert (read_variables(file), user.runtime.settings.groq_api_key) == ({}, None)


def test_a_malformed_key_is_not_saved(start):
    runtime = start().runtime
    app = shown(settings_page, runtime)
    app.text_input(key="openai_api_key").set_value("two words")
    assert "OPENAI_API_KEY: " in words(app.button(key="save_openai_api_key").click().run())
    assert not read_variables(runtime.settings.home / ".env")


def test_choices_can_be_kept_and_an_overriding_variable_is_named(start, monkeypatch):
    monkeypatch.setenv("SAYSO_LLM", "local")
    runtime = start(llm="groq,openai").runtime
    app = shown(settings_page, runtime)
    next(button for button in app.button if button.label.startswith("Keep")).click().run()
    assert read_variables(runtime.settings.home / ".env")["SAYSO_LLM"] == "groq,openai"
    assert "SAYSO_LLM is also set in the environment" in words(app)


def test_the_status_panel_shows_the_doctors_checks_and_does_not_repeat_them(start, wires):
    app = shown(settings_page, start(llm="groq").runtime).run()
    assert "set SAYSO_GROQ_MODEL to one that it has: big-model" in words(app)
    assert len(wires["groq"].requests) == 1


def test_the_card_says_who_answered_and_what_left_the_machine():
    reason = "It failed: ![](http://127.0.0.1/pixel.png)"
    failed = BackendUse(role="llm", name="groq", model="big", passed_over=reason, left_machine=True)
    local = BackendUse(role="llm", name="local", model="small")

    def card(*uses):
        return shown(backend_notes, TurnResult(turn_id="", session_id="", backends=uses))

    both = card(failed, local)
    assert [text.value for text in both.text] == [
        f"Language model: groq (big) was passed over. {reason}",
        "Language model: local (small) answered.",
    ]
    assert "text went to groq" in words(both)
    assert "Nothing left this machine" in words(card(local))
