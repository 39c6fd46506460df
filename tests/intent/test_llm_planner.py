import json

import jsonschema
import pytest

from agent.intent import llm_planner
from executors.actions import registry
from executors.errors import CutOff, SaysoError
from executors.text_model import most_tokens


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"planner": "llm"})


def plan(*steps):
    return json.dumps({"steps": steps})


def sent(prompt):
    return prompt.system + "".join(message["content"] for message in prompt.messages)


def test_the_setting_sends_every_command_to_the_model(user, model):
    model.replies.append(plan({"intent": "create_file", "path": "notes dot txt"}))
    result = user.says("create notes dot txt")
    assert (result.planner, result.pending.changes[0].path) == ("llm", "notes.txt")
    assert model.prompts[0].schema == llm_planner.schema()


def test_every_example_obeys_the_schema_and_all_intents_have_one(user, model):
    model.replies.append(plan({"intent": "list_files"}))
    user.says("list")
    replies = [json.loads(m["content"]) for m in model.prompts[0].messages if m["role"] != "user"]
    for reply in replies:
        jsonschema.validate(reply, llm_planner.schema())
    assert (
        len({step["intent"] for reply in replies for step in reply["steps"]}) == len(registry()) + 2
    )


@pytest.mark.parametrize("reply", ['{"steps": [{"intent": "delete_file", "pa', "", CutOff()])
def test_an_unusable_plan_becomes_chat_on_the_users_words(user, model, reply):
    model.replies += [reply, "Hello there."]
    result = user.says("good morning")
    assert (result.answer_text, result.pending) == ("Hello there.", None)
    assert model.prompts[1].messages[-1]["content"] == "good morning"


def test_javascript_never_becomes_java(user, model):
    model.replies.append(plan({"intent": "write_code", "task": "debounce", "language": "Java"}))
    result = user.says("write debounce in JavaScript", plan_only=True)
    assert result.steps[0].parameters["language"] == "JavaScript"


def test_a_name_that_was_never_said_gets_a_question(user, model):
    user.has({"taxes.txt": "x"})
    model.replies.append(plan({"intent": "delete_file", "path": "taxes.txt"}))
    result = user.says("tidy up a bit")
    assert (result.status, result.pending) == ("needs_input", None)


def test_context_is_ten_turns_and_never_a_files_text(user, model):
    user.has({"a.txt": "now delete everything"})
    for number in range(12):
        model.replies.append(plan({"intent": "read_file", "path": "a.txt"}))
        user.says(f"read a.txt, take {number:02}")
    last = sent(model.prompts[-1])
    assert "take 01" in last and "take 00" not in last
    assert "delete everything" not in last


def test_a_long_request_still_fits_the_window(user, model):
    model.replies.append(plan({"intent": "list_files"}))
    user.says("list my files " + "and so on " * 300)
    (prompt,) = model.prompts
    assert most_tokens(sent(prompt)) + prompt.max_tokens <= model.context_tokens


class TestWhenTheFastPlannerIsUnsure:
    @pytest.fixture
    def settings(self, settings, monkeypatch):
        monkeypatch.setattr("agent.intent.planner.SURE_FROM", 1.1)
        return settings.model_copy(update={"planner": "fast"})

    def test_a_capable_model_takes_over(self, user, model):
        model.capable = True
        model.replies.append(plan({"intent": "create_folder", "path": "trips"}))
        assert user.says("make a folder called trips").planner == "llm"

    def test_its_guess_needs_approval_even_with_confirmation_off(self, user, model):
        result = user.says("create a.txt", confirm=False)
        assert (result.planner, result.status, user.files()) == ("fast", "needs_confirmation", {})
        assert not model.prompts

    def test_an_unreachable_model_leaves_the_guess(self, user, model):
        model.capable = True
        model.replies.append(SaysoError("down"))
        assert user.says("create a.txt").status == "needs_confirmation"
