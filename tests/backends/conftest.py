import pytest

from agent.backends import failover
from agent.runtime import Runtime
from tests.backends.wire import PREFIXES, Wire
from tests.conftest import User


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(
        failover, "RETRY_PAUSES_SECONDS", [0 for _ in failover.RETRY_PAUSES_SECONDS]
    )


@pytest.fixture
def wires():
    started = {name: Wire(name) for name in PREFIXES}
    yield started
    for wire in started.values():
        wire.close()


@pytest.fixture
def wired(settings, wires):
    """Settings in which every service has a key and is a loopback server, and none is selected."""
    for wire in wires.values():
        settings = settings.changed(**wire.settings)
    return settings.changed(local_model="HuggingFaceTB/SmolLM2-135M-Instruct")


@pytest.fixture
def start(wired):
    """Gives the user of a runtime with these settings."""
    runtimes = []

    def start(**changes):
        runtimes.append(Runtime(wired.changed(**changes)))
        return User(runtimes[-1])

    yield start
    for runtime in runtimes:
        runtime.close()


def chat(user, message="Say hello"):
    return user.plans(("general_chat", {"message": message}))


def compose(user):
    """Has the model write a file, with confirmation off."""
    return user.plans(("create_file", {"path": "poem.txt", "about": "a poem"}), confirm=False)


def outcomes(result):
    return [(use.name, bool(use.passed_over)) for use in result.backends]
