"""Turns tagged clauses into steps, copying each parameter from the user's own words."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

from agent.intent.reading import UNSAID, Kind
from agent.intent.script import plain
from agent.intent.spoken_names import has_extension, written
from agent.intent.tagging import Clause
from agent.intent.tidying import tidied
from agent.intent.vocabulary import extensions_of, number_in
from executors.actions import registry
from executors.plan import IT, THEM, Step

_PLURAL = re.compile(r"\b(?:them|those|these|both|they)\b|们|这些|那些|[两几]个|俩")
_REPLACES = re.compile(r"\b(?:replace|change|swap|substitute)\b(?!.*\bnothing)|换|改")
_SECOND_THOUGHT = re.compile(
    r"(?i)[,.] (?:no,? wait|wait,? no|(?:sorry|no), I mean),? |，不对，是?"
)
_SPOKEN_UNDERSCORE = re.compile(r"(?<=\w)(?<!\ban)(?<!\bthe)(?<!\bto) underscore (?!the\b)(?=\w)")
_PRONOUN = re.compile(r"\b(?:it|them)\b|它")
_ORIGINAL = re.compile(r"original|source|old one|原来|原文件|旧的")
_QUOTED = re.compile(r"""["'“‘「](.*)["'”’」]""", re.DOTALL)
_ORDERS = ("largest", "smallest", "newest", "oldest")


class Said:
    """One clause's words, by slot."""

    def __init__(self, text: str, clause: Clause) -> None:
        self.intent = clause.intent
        self.whole = text[clause.start : clause.end].strip()
        self._text, self._spans = text, clause.spans
        self.in_order = [(slot, _unquoted(text[start:end])) for slot, start, end in self._spans]
        self.antecedent = self.original = IT

    def all(self, slot: str) -> list[str]:
        return list(dict.fromkeys(words for own, words in self.in_order if own == slot))

    def __getitem__(self, slot: str) -> str:
        """The last value, since a later one corrects an earlier."""
        return (self.all(slot) or [""])[-1]

    def stretch(self, slot: str) -> str:
        """From the first value to the last, so dictation with a gap in its tags stays whole."""
        spans = [span for span in self._spans if span.slot == slot]
        others = [s for s in self._spans if spans and spans[0].start < s.start < spans[-1].start]
        if len(spans) < 2 or any(span.slot != slot for span in others):
            return " ".join(self.all(slot))
        return self._text[spans[0].start : spans[-1].end]

    @property
    def unmarked(self) -> str:
        """The clause without its parameters."""
        return reduce(lambda rest, marked: rest.replace(marked[1], " "), self.in_order, self.whole)

    @property
    def folder(self) -> str:
        return self["in"] or IT * bool(self["there"])

    @property
    def pronoun(self) -> str:
        unmarked = _PRONOUN.search(plain(self.unmarked))
        words = self["it"] or self["that"] or (unmarked[0] if unmarked else "")
        if _ORIGINAL.search(plain(words)):
            return self.original
        return words and (THEM if _PLURAL.search(plain(words)) else self.antecedent)

    @property
    def pattern(self) -> str:
        kinds = self.all("kind")
        return "|".join(
            f"*.{ext}" for kind in kinds for ext in extensions_of(kind) or [written(kind)]
        )

    def paths(self) -> list[str]:
        """The existing things that are named, each under its folder where one was given."""
        folder, kinds = self["in"], extensions_of(self["kind"])
        names = [
            f"{name}.{kinds[0]}" if len(kinds) == 1 and not has_extension(name) else name
            for name in self.all("name")
        ]
        return [posixpath.join(folder, name) for name in names] or [self.pronoun]

    def selection(self) -> list[str]:
        """As `paths`, or a pattern for "all the log files"."""
        if self["name"] or not (self["kind"] or (self["all"] and not self["it"])):
            return self.paths()
        kind = self["kind"]
        if kind and re.search(rf"{re.escape(kind)} ?(?:folder|directory|文件夹|目录)", self.whole):
            return [kind]  # "the photos folder" is no kind of file
        return [posixpath.join(self["in"], self.pattern or "*")]

    def content(self) -> dict[str, Any]:
        text, about = self.stretch("text"), self.stretch("about")
        *withdrawn, last = _SECOND_THOUGHT.split(text[:300])
        if withdrawn and 2 * len(last) > len(withdrawn[-1]):  # said again, not merely continued
            text = last + text[300:]
        text = _SPOKEN_UNDERSCORE.sub("_", text[:300]) + text[300:]
        return {"content": text, "about": about, "from_previous": bool(self["that"] and not text)}


def _unquoted(words: str) -> str:
    return quoted[1] if (quoted := _QUOTED.fullmatch(words)) else words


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
    append = bool((said["add"] and said["name"]) or (said["it"] and not said["name"]))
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
    if said["save"]:
        yield {"intent": "create_file", "path": said["save"], "from_previous": True}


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
    if said["line"] or said["line_with"]:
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
    "amend": _amend,
    "again": _again,
}


def steps_of(text: str, clauses: list[Clause]) -> tuple[Kind, list[Step]]:
    clauses = tidied(text, clauses)
    intents = {clause.intent for clause in clauses}
    if "unsupported" in intents:  # doing only the rest would be half a plan
        return "unsupported", []
    if intents <= {"general_chat"}:
        return "steps", [Step(intent="general_chat", parameters={"message": text})]
    steps: list[Step] = []
    antecedent = IT
    for clause in clauses:
        said = Said(text, clause)
        said.antecedent, antecedent = antecedent, IT
        said.original = steps[0].parameters.get("path", IT) if steps else IT
        if said.intent == "nothing":
            antecedent = said["name"] or IT
            continue
        for draft in _BUILDERS.get(said.intent, _slots_as_parameters)(said):
            intent = draft.pop("intent", said.intent)
            _join(steps, Step(intent=intent, parameters={k: v for k, v in draft.items() if v}))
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


def repeated(step: Step, path: str) -> Step:
    """The same step for another file. What was meant for the first file alone is left out."""
    own = {"destination", "overwrite"}
    if step.intent == "create_file":
        own |= {"content", "about", "from_previous"}
    kept = {name: value for name, value in step.parameters.items() if name not in own}
    return Step(intent=step.intent, parameters=kept | {"path": path})


def _join(steps: list[Step], step: Step) -> None:
    """Adds a step, or folds it into the last one where the two are a single act."""
    last = steps[-1] if steps else Step(intent="")
    new, old = step.parameters, last.parameters
    saves = step.intent in ("create_file", "append_text") and not (
        new.keys() & {"content", "about"}
    )
    refers = saves and (new.get("from_previous") or last.intent != "create_file")
    place = {name: new[name] for name in ("path", "folder", "overwrite") if name in new}
    moves = step.intent in ("move_file", "copy_file")
    if moves and steps and "path" not in new:
        if last.intent == step.intent and not old.keys() & {"destination", "folder"}:
            step = steps.pop().having(**new)
        else:
            step = step.having(path=IT)
    if moves and last.intent == "create_folder" and not new.keys() & {"destination", "folder"}:
        step = step.having(folder=IT)
    if step.intent == "again" and "path" in old and "path" in new:
        step = repeated(last, new["path"])
    if step == last and step.intent != "undo":
        return
    if step.intent == "amend" and last.intent in ("create_file", "create_folder", "write_code"):
        steps[-1] = last.having(**place)
    elif refers and last.intent == "write_code" and "path" not in old:
        steps[-1] = last.having(**place, **{"append": True} if step.intent == "append_text" else {})
    elif refers and last.intent == "general_chat":
        steps[-1] = Step(intent=step.intent, parameters=place | {"about": old["message"]})
    elif saves and last.intent in ("create_file", "append_text") and "path" not in old:
        content = {name: old[name] for name in old.keys() & {"content", "about", "from_previous"}}
        steps[-1] = Step(intent=step.intent, parameters=content | place)
    elif refers and last.intent == "edit_file" and "old" in old and "new" not in old:
        steps.append(Step(intent=step.intent, parameters=place | {"content": old["old"]}))
    elif refers and last.intent == "summarize_text":  # Mandarin and terse English drop the "it"
        steps.append(step.having(from_previous=True))
    else:
        steps.append(step)
