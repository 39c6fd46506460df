"""What one session leaves for the next."""

import time

import pytest

from agent.knowledge.memory import CHANGE, FACT
from agent.places import knowledge_folder
from tests.conftest import User

CODE = "```python\ndef back_up():\n    pass\n```"


@pytest.fixture
def later(runtime):
    return User(runtime, "a later session")


@pytest.mark.parametrize(
    ("told", "asked", "wanted"),
    [
        ("Remember that I prefer tabs.", "Do I prefer tabs or spaces?", "I prefer tabs"),
        ("remember that my locker is number 417", "What did I tell you about my locker?", "417"),
        ("Remember that my name is Quill.", "Do you remember my name?", "Quill"),
        ("记住我对花生过敏", "你还记得我对什么过敏吗？", "花生"),
    ],
)
def test_a_fact_is_recalled_in_another_session(user, later, told, asked, wanted):
    user.says("Remember that the boiler is serviced in May.")
    assert user.says(told).steps[0].intent == "remember"
    answer = later.says(asked).answer_text
    assert wanted in answer and "boiler" not in answer
    assert "boiler" in later.says("What do you remember about me?").answer_text
    assert user.files() == {}


def test_last_weeks_script_is_told_from_todays(user, later, model, monkeypatch):
    model.replies = [CODE, CODE]
    a_week_ago = time.time() - 7 * 86400
    with monkeypatch.context() as past:
        past.setattr(time, "time", lambda: a_week_ago)
        user.says("Write a script that copies my photos and save it as rescue.py")
        user.says("yes")
        user.approves(user.says("create a file called shopping.txt"))
    user.approves(user.says("Write a script that counts words and save it as tally.py"))
    answer = later.says("What did I call that script last week?").answer_text
    assert "rescue.py" in answer and "tally.py" not in answer and "shopping" not in answer
    assert len(user.runtime.memories.newest(CHANGE)) == 3


def test_what_was_never_told_is_not_made_up(user):
    user.says("Remember that I prefer tabs.")
    assert user.says("What did I tell you about my passport?").status == "refused"


def test_a_preference_reaches_the_model_only_where_it_bears(user, later, model):
    user.says("Remember that I prefer tabs.")
    user.says("Remember that my sister lives in Porto.")
    model.replies = [CODE, "Blue light scatters."]
    later.plans(("write_code", {"task": "a backup function"}))
    later.says("Why is the sky blue?")
    code, chat = (prompt.messages[-1]["content"] for prompt in model.prompts)
    assert "I prefer tabs" in code and "Porto" not in code
    assert chat == "Why is the sky blue?"


def test_forgetting_is_asked_about_first(user):
    user.says("Remember that I prefer tabs.")
    user.says("Remember that my locker is number 417.")
    assert user.says("Forget that I prefer tabs.").answer_text == "Forget “I prefer tabs”?"
    user.says("no")
    assert len(user.runtime.memories.newest(FACT)) == 2
    user.says("Forget that I prefer tabs.")
    user.says("yes")
    assert [it.said for it in user.runtime.memories.newest(FACT)] == ["my locker is number 417"]


def test_deleting_a_session_erases_its_memories_and_no_others(runtime):
    first, second = User(runtime, "a"), User(runtime, "ab")
    first.plans(("remember", {"fact": "the safe is behind the zebrawood panel"}))
    first.approves(first.says("create a file called zebrawood.txt"))
    second.plans(("remember", {"fact": "I prefer tabs"}))
    runtime.delete_session("a")
    assert [it.said for it in runtime.memories.newest(FACT)] == ["I prefer tabs"]
    stored = knowledge_folder(runtime.settings).glob("memory.db*")
    assert not any(b"zebrawood" in file.read_bytes() for file in stored)


def test_a_change_to_a_hidden_file_is_not_remembered(user):
    user.approves(user.plans(("create_file", {"path": ".env", "content": "KEY=1"})))
    assert user.runtime.memories.newest(CHANGE) == []


def test_an_undone_change_is_recalled_as_undone(user):
    user.approves(user.says("create a file called shopping.txt"))
    user.says("undo")
    assert "undone later" in user.says("What did we work on today?").answer_text
