"""Plans with a language model, whose reply is bound to a schema and then checked."""

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from rapidfuzz import fuzz

import prompts
from agent.intent.few_shots import few_shots
from agent.intent.reading import Reading, chat
from agent.intent.recovery import NOT_ACTIONS, recover_steps
from agent.intent.script import plain
from agent.intent.spoken_names import written
from agent.results import TurnResult
from executors import languages
from executors.actions import registry
from executors.errors import CutOff
from executors.plan import IT, THEM, Step
from executors.text_model import Message, Prompt, TextModel, most_tokens

CONTEXT_TURNS = 10
MAX_STEPS = 12
_RECALLED_CHARACTERS = 200
# A model states no usable confidence, so these reflect whether its names were really said.
_GROUNDED, _UNGROUNDED = 0.9, 0.4


def plan(text: str, model: TextModel, earlier: Sequence[TurnResult]) -> Reading:
    """`earlier` is oldest first. Only its requests and plans are shown, never file contents."""
    fallback = Reading("steps", "llm", 0, [chat(text)])
    reply_tokens = 300 + most_tokens(text)
    examples = _examples()
    recalled = [
        _exchange(turn.user_text[:_RECALLED_CHARACTERS], [_recalled(step) for step in turn.steps])
        for turn in earlier[-CONTEXT_TURNS:]
        if turn.steps
    ]
    room = model.context_tokens - reply_tokens - most_tokens(_instructions() + text)
    shown = [*examples, *recalled]
    while shown and sum(most_tokens(m["content"]) + 5 for pair in shown for m in pair) > room:
        del shown[max(0, len(shown) - len(recalled) - 1)]  # the last examples go first
    if room < 0:
        return Reading("unclear", "llm", 0)
    messages = [
        *(message for pair in shown for message in pair),
        Message(role="user", content=text),
    ]
    try:
        reply = model.write(
            Prompt(_instructions(), messages, reply_tokens, schema()), lambda _: False
        )
    except CutOff:
        return fallback
    if not (steps := recover_steps(reply)):
        return fallback
    for kind in "unsupported", "unclear":
        if any(step.intent == kind for step in steps):
            return Reading("unclear" if kind == "unclear" else "unsupported", "llm", _GROUNDED)
    steps = [_corrected(step, text) for step in steps if step.intent != "nothing"]
    said = " ".join([text, *(message["content"] for pair in recalled for message in pair)])
    if all(_names_were_said(step, said) for step in steps):
        return Reading("steps" if steps else "nothing", "llm", _GROUNDED, steps)
    return Reading("unclear", "llm", _UNGROUNDED)


@cache
def schema() -> dict[str, Any]:
    variants = []
    for intent in [*registry(), *NOT_ACTIONS]:
        properties = {"intent": {"type": "string", "enum": [intent]}, **_parameters(intent)}
        variants.append(_object(properties, "intent"))
    steps = {"type": "array", "items": {"anyOf": variants}, "minItems": 1, "maxItems": MAX_STEPS}
    return _object({"steps": steps}, "steps")


def _object(properties: dict[str, Any], required: str) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [required],
        "additionalProperties": False,
    }


def _parameters(intent: str) -> dict[str, Any]:
    if intent not in registry() or intent == "general_chat":  # its message is the request itself
        return {}
    declared = registry()[intent].model_json_schema()["properties"]
    return {
        name: {key: facts[key] for key in ("type", "enum") if key in facts}
        for name, facts in declared.items()
    }


@cache
def _instructions() -> str:
    lines = (
        f"{intent}({', '.join(_parameters(intent))}): {' '.join((action.__doc__ or '').split())}"
        for intent, action in registry().items()
    )
    return prompts.load("planner.txt").format(actions="\n".join(lines).replace("`", ""))


@cache
def _examples() -> list[list[Message]]:
    """The same ones every time, so that backends can cache the prompt up to their end."""
    return [_exchange(text, steps) for text, steps in few_shots()]


def _exchange(text: str, steps: Sequence[Step]) -> list[Message]:
    drafts = [
        {"intent": step.intent}
        | {
            name: step.parameters[name]
            for name in _parameters(step.intent)
            if name in step.parameters
        }
        for step in steps
    ]
    reply = json.dumps({"steps": drafts}, ensure_ascii=False, separators=(",", ":"))
    return [Message(role="user", content=text), Message(role="assistant", content=reply)]


def _recalled(step: Step) -> Step:
    short = {k: v[:_RECALLED_CHARACTERS] for k, v in step.parameters.items() if isinstance(v, str)}
    return step.having(**short)


def _corrected(step: Step, text: str) -> Step:
    """The user's own words outrank the model's copy of them."""
    if step.intent == "general_chat":
        return chat(text)
    if step.intent == "write_code":
        words = re.findall(
            r"[A-Za-z+#]{3,}", re.sub(r"(?i)\b(java|type) script", r"\1script", text)
        )
        named = {
            it.name for w in words if (it := languages.named(w)) and it.name.lower() == w.lower()
        }
        if len(named) == 1:
            return step.having(language=named.pop())
    return step


def _names_were_said(step: Step, said: str) -> bool:
    """Catches a name copied from an example or made up. New files may get invented names."""
    if step.intent in ("write_code", "create_file") and not step.parameters.get("overwrite"):
        return True
    heard = re.sub(r"[\W_]", "", plain(said))
    for parameter in registry()[step.intent].roles():
        if (name := step.parameters.get(parameter, "")) not in ("", ".", IT, THEM):
            stem = re.sub(r"[\W_]", "", plain(written(name).rpartition("/")[2].split(".")[0]))
            if stem and fuzz.partial_ratio(stem, heard) < 75:
                return False
    return True
