import pytest

from agent.turn_request import TurnRequest


def catch_up(runtime):
    indexer = runtime.library.indexer
    assert indexer.wait(indexer.refresh(), 600, for_vectors=True)
    return runtime.library.status()


@pytest.fixture
def ask(runtime):
    return lambda text: runtime.submit(TurnRequest("kb", text, documents_only=True)).wait()
