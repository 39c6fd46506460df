"""Has a model choose a tool and its arguments, from the user's words alone."""

import json
import re
from collections.abc import Sequence
from typing import Any

import json_repair

import prompts
from executors.errors import Refused
from executors.reach import Tool
from executors.text_model import Prompt, TextModel, fitted

PREVIOUS = "$previous"
"""Stands for an earlier step's output, which is put in afterwards so that it cannot steer."""

Schema = dict[str, Any]
_NONE = "none of these"
_MOST_DESCRIPTION_CHARACTERS = 300
_MOST_DEPTH = 4
_BODIES = ("body", "content", "text", "message")
_RECIPIENT = re.compile(r"^to$|recipient|mail|address", re.IGNORECASE)
_SPOKEN_ADDRESS = re.compile(
    r"\b((?:\w+(?: dot |\.))*\w+) at ([\w-]+(?:(?: dot |\.)[a-z]{2,})+)\b", re.IGNORECASE
)
_MOST_OPTIONAL = 2


def chosen(model: TextModel, request: str, tools: Sequence[Tool]) -> Tool | None:
    named = {tool.full_name: tool for tool in tools}
    listed = "\n".join(f"{name}: {_brief(tool.description)}" for name, tool in named.items())
    schema = _object({"tool": {"type": "string", "enum": [*named, _NONE]}}, ["tool"])
    asking = f"Tools:\n{listed}\n\nRequest: {request}\n\nWhich tool does that?"
    return named.get(str(_ask(model, asking, schema, 60).get("tool")))


def arguments_for(model: TextModel, request: str, tool: Tool, previous: str) -> dict[str, Any]:
    """`previous` is the earlier output, if the request refers to it."""
    schema = _plain(tool.schema, tool.schema, _MOST_DEPTH)
    fields, required = schema.get("properties", {}), schema.get("required", [])
    if any(map(_RECIPIENT.search, fields)):
        request = _SPOKEN_ADDRESS.sub(
            lambda it: f"{it[1]}@{it[2]}".replace(" dot ", ".").lower(), request
        )
    if not model.capable:  # a small model fills in whatever it is offered
        wanted = {*required, *_BODIES, *re.findall(r"\w+", request.lower())} & fields.keys()
        fields = {
            it: fields[it] for it in fields if it in (wanted or list(fields)[:_MOST_OPTIONAL])
        }
    if not fields:
        return _validated({}, tool)
    declared = tool.schema["properties"]
    listed = "\n".join(
        f"- {name} ({own['type']}): {_brief(declared[name].get('description', ''))}".rstrip(": ")
        for name, own in fields.items()
    )
    hint = f'\nWrite "{PREVIOUS}" for the text that the request refers to.' * bool(previous)
    about = f"Tool: {tool.name}. {_brief(tool.description)}"
    asking = f"{about}\nArguments:\n{listed}{hint}\n\nRequest: {request}"
    given = _ask(model, asking, _object(fields, [it for it in required if it in fields]), 1500)
    given = {it: given[it] for it in fields if given.get(it) not in (None, "", [])}
    if previous and PREVIOUS not in json.dumps(given):
        given |= dict.fromkeys([name for name in _BODIES if name in fields][:1], PREVIOUS)
    if previous:
        given = json.loads(json.dumps(given).replace(PREVIOUS, json.dumps(previous)[1:-1]))
    return _validated(given, tool)


def _ask(model: TextModel, asking: str, schema: Schema, tokens: int) -> dict[str, Any]:
    prompt = Prompt(prompts.load("tool.txt"), [{"role": "user", "content": asking}], tokens, schema)
    reply = json_repair.loads(model.write(fitted(model, prompt), lambda _: False))
    return reply if isinstance(reply, dict) else {}


def _validated(arguments: dict[str, Any], tool: Tool) -> dict[str, Any]:
    import jsonschema
    import referencing

    try:
        # With an empty registry, a schema cannot make the validator fetch a URL.
        jsonschema.validate(arguments, tool.schema, registry=referencing.Registry())
    except Exception as error:
        cause = str(getattr(error, "message", error))[:200]
        raise Refused(
            f"The arguments do not fit {tool.full_name} ({cause}), so it was not called.",
            f"参数不符合 {tool.full_name} 的要求（{cause}），所以没有调用。",
        ) from error
    return arguments


def _plain(schema: Any, root: Schema, depth: int) -> Schema:
    """The part of JSON Schema that every backend's structured output takes."""
    if not isinstance(schema, dict) or not depth:
        return {"type": "string"}
    if "$ref" in schema:
        known = root.get("$defs") or root.get("definitions") or {}
        return _plain(known.get(schema["$ref"].rpartition("/")[2]), root, depth - 1)
    if variants := [
        it for it in schema.get("anyOf") or schema.get("oneOf") or [] if it != {"type": "null"}
    ]:
        return _plain(variants[0], root, depth)
    kinds = schema.get("type", "string")
    kind = kinds if isinstance(kinds, str) else next((it for it in kinds if it != "null"), "string")
    if kind == "object":
        fields = {
            it: _plain(own, root, depth - 1) for it, own in schema.get("properties", {}).items()
        }
        return _object(fields, [it for it in schema.get("required", []) if it in fields])
    if kind == "array":
        return {"type": kind, "items": _plain(schema.get("items"), root, depth - 1)}
    return {"type": kind} | ({"enum": schema["enum"]} if "enum" in schema else {})


def _object(fields: Schema, required: list[str]) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": required,
        "additionalProperties": False,
    }


def _brief(description: str) -> str:
    return " ".join(description.split())[:_MOST_DESCRIPTION_CHARACTERS]
