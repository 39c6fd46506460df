"""Turns tagged clauses into steps, copying each parameter from the user's own words."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from agent.intent.joining import join
from agent.intent.reading import UNSAID, Kind, chat
from agent.intent.said import Said
from agent.intent.script import plain
from agent.intent.spoken_names import has_extension, written
from agent.intent.tagging import Clause
from agent.intent.tidying import tidied
from agent.intent.vocabulary import extensions_of, number_in, with_digits
from executors import languages
from executors.actions import registry
from executors.plan import IT, Step

_REPLACES = re.compile(r"\b(?:replace|change|swap|substitute)\b(?!.{0,200}\bnothing)|换|改")
_REMOVES = re.compile(r"\b(?:remov|delet|eras|drop|cut|stri[kp]|kill|rid\b|out\b|off\b)|[删去掉除]")
_TASK_NUMBER = re.compile(r"(?:task|number|任务) ?(\d+)|(?<!\d)(\d+) ?号")
_ORDERS = ("largest", "smallest", "newest", "oldest")


Drafts = Iterator[dict[str, Any]]


def _create_file(said: Said) -> Drafts:
    names, texts, kinds = said.all("name") or [""], said.all("text"), extensions_of(said["kind"])
    for number, name in enumerate(names):
        content = said.content()
        if len(texts) == len(names) > 1:
            content["content"] = texts[number]
        path = f"{name}.{kinds[0]}" if name and kinds and not has_extension(name) else name
        yield {"path": path, "folder": said.folder, "overwrite": bool(said["overwrite"]), **content}


def _create_folder(said: Said) -> Drafts:
    for name in said.all("name") or [""]:
        yield {"path": name, "folder": said.folder}


def _write_code(said: Said) -> Drafts:
    adds = said["add"] and not said["there"]
    append = bool(adds if said["name"] else said["it"])
    yield {
        "task": said.stretch("task"),
        "language": said["lang"] or said["kind"],
        "path": said.paths()[-1] if append else said["name"],
        "folder": "" if append else said.folder,
        "overwrite": bool(said["overwrite"]),
        "append": append,
    }


def _summarize_text(said: Said) -> Drafts:
    if text := said.stretch("text"):
        yield {"text": text}
    elif said["that"] and not said["name"]:
        yield {"from_previous": True}
    else:
        yield from ({"path": path} for path in said.paths())
    if save := said["save"] or said["name"] * bool(text):
        yield {"intent": "create_file", "path": save, "from_previous": True}


def _append_text(said: Said) -> Drafts:
    names, texts = said.all("name"), said.all("text")
    for number, path in enumerate(said.paths()):
        content = said.content()
        if len(texts) == len(names) > 1:
            content["content"] = texts[number]
        yield {"path": path, "at_top": bool(said["top"]), "after": said["after"], **content}


def _edit_file(said: Said) -> Drafts:
    olds, news = said.all("old"), said.all("with")
    new = said["with"] or UNSAID * bool(_REPLACES.search(plain(said.unmarked)))
    edits: list[dict[str, Any]]
    is_code = languages.of_file(written(said["name"]))
    if is_code and not (new or said["clear"] or _REMOVES.search(plain(said.unmarked))):
        edits = [{"instruction": said.whole}]  # naming a function is no request to delete it
    elif said["line"] or said["line_with"]:
        place = {"line": number_in(said["line"]) or 0, "line_with": said["line_with"]}
        edits = [place | {"old": said["old"], "new": new}]
    elif olds:
        news = news if len(news) == len(olds) else [new] * len(olds)
        edits = [{"old": old, "new": own} for old, own in zip(olds, news, strict=True)]
    elif said["clear"]:
        edits = [{"clear": True, "new": said["with"]}]
    else:
        edits = [{"instruction": said.whole}]
    yield from ({"path": path, **edit} for path in said.paths() for edit in edits)


def _read_file(said: Said) -> Drafts:
    yield from ({"path": path} for path in said.paths())


def _list_files(said: Said) -> Drafts:
    name = written(said["name"]) if said["name"] else ""
    named = name if not name or has_extension(name) else f"*{name.replace('_', '*')}*"
    order = next((order for order in _ORDERS if said[order]), "")
    limit = abs(number_in(said["count"]) or 0)
    yield {"folder": said.folder, "pattern": named or said.pattern, "sort": order, "limit": limit}


def _search_files(said: Said) -> Drafts:
    query = said.stretch("query") or said["name"]
    query = written(query) if has_extension(query) else query
    yield {"query": query, "folder": said.folder, "pattern": said.pattern}


def _transfer(said: Said) -> Drafts:
    folder = said["to_folder"] or IT * bool(said["there"]) or "." * bool(said["root"])
    if said["name"] and said["it"] and not (folder or said["to_name"]):
        folder = IT
    paths, names, folders = said.selection(), said.all("to_name"), said.all("to_folder")
    for number, path in enumerate(paths):
        yield {
            "path": path,
            "destination": names[number] if len(names) == len(paths) else said["to_name"],
            "folder": folders[number] if len(folders) == len(paths) else folder,
            "overwrite": bool(said["overwrite"]),
        }


def _delete_file(said: Said) -> Drafts:
    yield from ({"path": path} for path in said.selection())


def _undo(said: Said) -> Drafts:
    yield {"redo": bool(said["redo"])}


def _general_chat(said: Said) -> Drafts:
    yield {"message": said.whole}


def _ask_knowledge(said: Said) -> Drafts:
    yield {"question": said.whole, "path": said["name"]}


def _remember(said: Said) -> Drafts:
    yield {"fact": said.stretch("text")}


def _recall(said: Said) -> Drafts:
    yield {"question": said.whole}


def _forget(said: Said) -> Drafts:
    yield {"fact": said.stretch("text"), "everything": bool(said["all"] and not said["text"])}


def _run_code(said: Said) -> Drafts:
    for path in said.paths() if said["name"] or not said["tests"] else [""]:
        yield {"path": path, "tests": bool(said["tests"]), "arguments": said.stretch("arguments")}


def _use_tool(said: Said) -> Drafts:
    yield {"request": said.whole}


def _delegate_task(said: Said) -> Drafts:
    yield {"task": said.stretch("task")}


def _cancel_task(said: Said) -> Drafts:
    number = _TASK_NUMBER.search(with_digits(plain(said.whole)))
    yield {"number": number and (number[1] or number[2])}


def _without_parameters(said: Said) -> Drafts:
    yield {}


def _amend(said: Said) -> Drafts:
    yield {"path": said["name"] or said["to_name"], "folder": said["in"] or said["to_folder"]}


def _again(said: Said) -> Drafts:
    yield from ({"path": name} for name in said.all("name") or [""])


def _slots_as_parameters(said: Said) -> Drafts:
    """All that a new action needs: its frames mark slots that bear its parameters' names."""
    declared = registry()[said.intent].model_fields
    yield {"path": said.paths()[-1] * ("path" in declared)} | {
        name: said[name] for name in declared if said[name]
    }


_BUILDERS: dict[str, Callable[[Said], Drafts]] = {
    "create_file": _create_file,
    "create_folder": _create_folder,
    "write_code": _write_code,
    "summarize_text": _summarize_text,
    "append_text": _append_text,
    "edit_file": _edit_file,
    "read_file": _read_file,
    "list_files": _list_files,
    "search_files": _search_files,
    "move_file": _transfer,
    "copy_file": _transfer,
    "delete_file": _delete_file,
    "undo": _undo,
    "general_chat": _general_chat,
    "ask_knowledge": _ask_knowledge,
    "remember": _remember,
    "recall": _recall,
    "forget": _forget,
    "handoff": _without_parameters,
    "run_code": _run_code,
    "use_tool": _use_tool,
    "delegate_task": _delegate_task,
    "cancel_task": _cancel_task,
    "task_status": _without_parameters,
    "amend": _amend,
    "again": _again,
}


def steps_of(text: str, clauses: list[Clause]) -> tuple[Kind, list[Step]]:
    clauses = tidied(text, clauses)
    intents = {clause.intent for clause in clauses}
    if "unsupported" in intents:  # doing only the rest would be half a plan
        return "unsupported", []
    if intents <= {"general_chat", "complaint"}:
        return "complaint" if "complaint" in intents else "steps", [chat(text)]
    if "handoff" in intents:
        return "steps", [Step(intent="handoff")]
    steps: list[Step] = []
    antecedent = IT
    for clause in clauses:
        said = Said(text, clause)
        said.antecedent, antecedent = antecedent, IT
        said.original = steps[0].parameters.get("path", IT) if steps else IT
        if said.intent == "complaint":
            continue
        if said.intent == "nothing":
            antecedent = said["name"] or IT
            continue
        for draft in _BUILDERS.get(said.intent, _slots_as_parameters)(said):
            intent = draft.pop("intent", said.intent)
            join(steps, Step(intent=intent, parameters={k: v for k, v in draft.items() if v}))
    # Talk around a command is not answered separately.
    steps = [step for step in steps if step.intent != "general_chat"]
    if [step.intent for step in steps] == ["amend"]:
        return "amend", steps
    if steps and all(step.intent == "again" for step in steps):
        return "again", steps
    steps = [step for step in steps if step.intent != "amend"]
    if any(step.intent == "again" for step in steps):
        return "unclear", []
    return ("steps", steps) if steps else ("nothing", [])
