"""Sessions that work at the same time."""

import threading
from concurrent.futures import ThreadPoolExecutor

from agent.knowledge import extraction
from tests.conftest import User
from tests.test_api import api, stalled_turn  # noqa: F401

SESSIONS = 20


def test_twenty_sessions_lose_and_mix_up_nothing_beside_a_long_generation(runtime, stalled_turn):  # noqa: F811
    def work(number):
        user = User(runtime, f"session {number}")
        user.approves(user.says(f"create a file called log{number}.txt"))
        for line in "first", "second", "undone":
            user.approves(user.plans(("append_text", {"content": f"{line} {number}"})))
        user.says("undo")
        return user

    with ThreadPoolExecutor(SESSIONS) as pool:
        users = list(pool.map(work, range(SESSIONS)))
    assert users[0].files() == {
        f"log{n}.txt": f"first {n}\nsecond {n}\n".encode() for n in range(SESSIONS)
    }
    assert {len(runtime.history.turns(user.session_id)) for user in users} == {5}
    assert not stalled_turn.finished


def test_commands_do_not_wait_for_a_document_that_is_being_read(runtime, user, monkeypatch):
    begun, over = threading.Event(), threading.Event()

    def read_slowly(_file, _doc_id):
        begun.set()
        over.wait(120)
        return [], ""

    monkeypatch.setattr(extraction, "read", read_slowly)
    user.has({"manual.txt": "A long manual."})
    runtime.library.indexer.refresh()
    try:
        assert begun.wait(60)
        assert user.approves(user.says("create a file called log.txt")).status == "done"
        assert user.says("list my files").status == "done"
        assert runtime.library.indexer.is_reading
    finally:
        over.set()
