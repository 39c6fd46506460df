import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from agent.engines import Engines
from agent.runtime import Runtime
from agent.settings import Settings
from agent.turn_request import TurnRequest
from executors.plan import Step
from tests.fakes import ScriptedModel, loaded

# Converted models are the one thing that tests share with the machine they run on.
MODELS = Path(os.environ.get("SAYSO_MODELS") or Settings().models)


@pytest.fixture(autouse=True)
def own_main_module(monkeypatch):
    """Streamlit puts the page's script in its place, and child processes would then run that."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def real_engines():
    """The default recogniser and planner. Each loads when a test first needs it."""
    return Engines.selected_by(Settings(models=MODELS))


@pytest.fixture
def settings(tmp_path):
    return Settings(workspace=tmp_path / "workspace", home=tmp_path / "home", models=MODELS)


@pytest.fixture
def model():
    return ScriptedModel()


@pytest.fixture
def runtime(settings, real_engines, model):
    engines = replace(
        real_engines, model=loaded("language model", model), voice=None, quick_recogniser=None
    )
    runtime = Runtime(settings, engines)
    yield runtime
    runtime.close()


@pytest.fixture
def user(runtime):
    return User(runtime)


class User:
    """One session's view of a runtime."""

    def __init__(self, runtime, session_id="session"):
        self.runtime = runtime
        self.session_id = session_id
        self.root = runtime.workspace.root

    def has(self, files):
        for path, content in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            data = content.encode() if isinstance(content, str) else content
            (self.root / path).write_bytes(data)

    def files(self):
        found = (path for path in self.root.rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in found}

    def says(self, text, **options):
        return self.runtime.submit(TurnRequest(self.session_id, text, **options)).wait()

    def plans(self, *steps, **options):
        """Runs ready steps, each an intent and its parameters, without a planner."""
        ready = tuple(Step(intent=intent, parameters=parameters) for intent, parameters in steps)
        return self.says("a ready plan", steps=ready, **options)

    def approves(self, result, approve=True):
        assert result.pending, result.answer_text
        return self.runtime.confirm(self.session_id, result.pending.id, approve=approve)
