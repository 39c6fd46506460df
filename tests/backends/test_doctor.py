import json
import logging
import shutil

import pytest

from agent.checkup import check_up
from agent.cli.main import main
from agent.settings import variable
from tests.backends.wire import KEY, Fails

pytestmark = pytest.mark.slow


def checked(settings, **changes):
    return {check.name: check for check in check_up(settings.changed(**changes))}


@pytest.mark.parametrize("name", ["openai", "groq", "anthropic", "ollama"])
def test_the_key_and_the_model_id_are_checked(wired, wires, name):
    def check(model):
        return checked(wired, llm=name, **{f"{name}_model": model})[f"language model ({name})"]

    assert check("big-model").state == "ok"
    retired = check("retired-model")
    assert retired.state == "failed"
    assert f"SAYSO_{name.upper()}_MODEL to one that it has: big-model" in retired.detail
    wires[name].listing_fault = Fails(401, f"Incorrect API key: {KEY}")
    refused = check("big-model")
    assert refused.state == "failed"
    assert f"{name.upper()}_API_KEY" in refused.detail
    assert KEY not in refused.detail
    assert [wire.name for wire in wires.values() if wire.requests] == [name]


def test_each_role_is_offered_its_own_models(wired, wires):
    wires["groq"].models = ["whisper-large-v3", "openai/gpt-oss-20b"]
    checks = checked(wired, stt="groq", llm="groq")
    assert checks["speech recogniser (groq)"].detail.endswith("has: whisper-large-v3.")
    assert checks["language model (groq)"].detail.endswith("has: openai/gpt-oss-20b.")


def test_missing_models_are_reported_and_not_fetched(wired, tmp_path):
    checks = checked(wired, models=tmp_path / "models", local_model=str(tmp_path / "absent"))
    assert checks["speech recogniser (local)"].state == checks["planner"].state == "warning"
    assert "sayso models pull" in checks["planner"].detail
    assert "absent does not exist" in checks["language model (local)"].detail
    assert not list(tmp_path.glob("models/*"))


def test_a_fetched_model_is_ok(wired, real_engines):
    real_engines.tagger.get()
    assert checked(wired)["planner"].state == "ok"


def test_an_unusable_workspace_names_the_setting_to_change(wired, tmp_path):
    (tmp_path / "file").touch()
    assert "SAYSO_WORKSPACE" in checked(wired, workspace=tmp_path / "file")["workspace"].detail
    assert "SAYSO_HOME" in checked(wired, workspace=tmp_path)["workspace"].detail


def test_a_nearly_full_disk_is_a_warning(wired, monkeypatch, tmp_path):
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=10**8)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    checks = checked(wired, models=tmp_path / "models")
    assert checks["disk for files"].state == checks["disk for models"].state == "warning"


@pytest.fixture
def environment(monkeypatch, wired, wires):
    monkeypatch.setattr("agent.settings.CHECKOUT", None)
    monkeypatch.setattr(logging.getLogger("agent"), "handlers", [])  # the command adds its own
    places = {field: getattr(wired, field) for field in ("workspace", "home", "models")}
    for field, value in (places | wires["groq"].settings | {"llm": "groq", "stt": "groq"}).items():
        monkeypatch.setenv(variable(field), str(value))
    wires["groq"].models = [wired.groq_model, wired.groq_stt_model]


def test_the_command_warns_of_a_misspelt_setting(environment, monkeypatch, capsys):
    monkeypatch.setenv("SAYSO_LANGUAGE", "de")
    assert main(["doctor"]) == 0
    assert "The nearest is SAYSO_LANGUAGES" in capsys.readouterr().out


def test_the_command_fails_on_a_bad_setting(environment, monkeypatch, capsys):
    monkeypatch.setenv("SAYSO_LLM", "gemini")
    assert main(["doctor", "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert not report["ok"]
    assert "SAYSO_LLM" in report["checks"][0]["detail"]


def test_pulling_covers_local_fallbacks_and_leaves_services_alone(
    environment, monkeypatch, capsys, wires
):
    monkeypatch.setenv("SAYSO_STT", "groq,local")
    monkeypatch.setenv("SAYSO_WHISPER_MODEL", "tiny")
    assert main(["models", "pull", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    local = (
        "local speech recogniser",
        "planner",
        "embedder",
        "reranker",
        "turn detector",
        "local voice",
        "quick recogniser",
    )
    assert report == dict.fromkeys(local, "Ready")
    assert not wires["groq"].requests
