import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.intent.recovery import recover_steps
from executors.plan import Step

READ = '{"intent": "read_file", "path": "a.txt"}'
TWO_STEPS = (
    f'{{"steps": [{READ}, {{"intent": "create_file", "path": "b.txt", "content": "x ] }}"}}]}}'
)


@pytest.mark.parametrize(
    "reply",
    [
        f'{{"steps": [{READ}]}}',
        f'Sure [as asked], here is the plan:\n{{"steps": [{READ}]}}\nAnything else?',
        f'```json\n{{"steps": [{READ}]}}\n```',
        f'<think>maybe {{"intent": "delete_file", "path": "a.txt"}}</think>{READ}',
        f'{{"intent": "delete_file", "path": "a.txt"}}</think>{READ}',
        f"[{READ}]",
        f"[{READ}, null]",
        '{"steps": [{"intent": "read_file", "path": "a.txt", "folder": null}]}',
        '{"steps": [{"intent": "read_file", "parameters": {"path": "a.txt"}}]}',
        "{steps: [{'intent': 'READ_FILE', 'path': 'a.txt'},]}",
    ],
)
def test_untidy_replies_are_recovered(reply):
    assert recover_steps(reply) == [Step(intent="read_file", parameters={"path": "a.txt"})]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot help with that.",
        "null",
        '{"steps": null}',
        f"<think>{READ}",
        f'[{READ}, {{"intent": "launch_rocket"}}]',
        f'[{READ}, {{"intent": "list_files", "limit": "many"}}]',
        "[" * 50_000 + "]" * 50_000,
    ],
    ids=range(8),
)
def test_anything_less_than_a_whole_plan_is_no_plan(reply):
    assert recover_steps(reply) is None


def test_a_reply_cut_off_anywhere_is_no_plan():
    assert len(recover_steps(TWO_STEPS)) == 2
    assert not any(recover_steps(TWO_STEPS[:end]) for end in range(len(TWO_STEPS)))


def test_a_model_cannot_choose_which_commit_to_undo():
    assert recover_steps('{"intent": "undo", "commit_id": "abc"}') == [Step(intent="undo")]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(min_size=1).filter(lambda text: "think>" not in text))
def test_dictated_text_survives_whatever_it_holds(content):
    reply = json.dumps({"steps": [{"intent": "append_text", "content": content}]})
    assert recover_steps(f"Plan: {reply}")[0].parameters == {"content": content}
