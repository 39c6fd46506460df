import threading
import time

from agent import loading
from tests.serving import eventually


def test_a_second_try_is_not_ended_by_the_first_ones_failure(monkeypatch):
    tries, is_trying_again = [], threading.Event()

    def load(_report):
        tries.append(1)
        if len(tries) == 1:
            raise OSError("No network.")
        is_trying_again.set()
        time.sleep(0.3)
        return "the model"

    # A slow terminal holds the first try up while it reports its failure.
    monkeypatch.setattr(loading.logger, "error", lambda *_, **__: is_trying_again.wait(0.5))
    model = loading.Loading("model", load)
    model.start()
    eventually(lambda: model.state == "failed")
    assert model.get() == "the model"
