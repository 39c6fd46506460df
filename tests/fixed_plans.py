"""A planner that is sure of a few requests, for tests of what lies around planning."""

import pytest

from agent.intent.reading import Reading
from executors.plan import Step

PLANS = {
    "buy milk": ("create_file", {"path": "notes.txt", "content": "buy milk"}),
    "create a file called notes": ("create_file", {"path": "notes.txt"}),
    "append hello to it": ("append_text", {"content": "hello"}),
    "fibonacci": ("write_code", {"path": "utils.py", "task": "a Fibonacci function"}),
    "": ("general_chat", {}),
}


@pytest.fixture(autouse=True)
def fixed_plans(monkeypatch):
    def read_request(text, *_, **__):
        intent, parameters = next(plan for words, plan in PLANS.items() if words in text.lower())
        step = Step(intent=intent, parameters=dict(parameters) or {"message": text})
        return Reading("steps", "fast", 1, [step], sure=True)

    monkeypatch.setattr("agent.pipeline.read_request", read_request)
