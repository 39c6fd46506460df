"""Changes with their diffs, and calls with their arguments."""

import json
from collections.abc import Sequence

from agent.ui.text import Html, Tone, badge, counted, show, tag
from executors.action import Call
from executors.preview import Change

_TONES: dict[str, Tone] = {"create": "good", "edit": "warn", "delete": "bad"}
_LINES = {"+": "added", "-": "removed", "@": "hunk"}
_MOST_OPEN = 5


def show_changes(changes: Sequence[Change]) -> None:
    """One element however many there are, so that none has to be left out."""
    is_open = len(changes) <= _MOST_OPEN
    show("changes", *(_change(change, is_open) for change in changes))


def show_calls(calls: Sequence[Call]) -> None:
    """Every argument whole, since that is what is approved."""
    for call in calls:
        heading = badge(call.intent.replace("_", " "), "warn"), tag("span", "path", call.tool)
        rows = (
            tag(
                "div",
                "",
                tag("b", "", f"{name}: "),
                it if isinstance(it, str) else json.dumps(it, ensure_ascii=False),
            )
            for name, it in call.arguments.items()
        )
        body = (
            tag("div", "heading", *heading),
            tag("div", "diff", *rows),
            tag("div", "heading note", call.note),
        )
        show("changes", tag("div", "change", *body))


def _change(change: Change, is_open: bool) -> Html:
    path = change.path + "/" * change.is_folder
    lines = change.diff.split("\n") if change.diff else []
    heading = (
        badge(change.kind, _TONES.get(change.kind, "accent")),
        tag("span", "path", f"{change.source} → {path}" if change.source else path),
        tag("span", "note", _extent(change)),
    )
    if not lines:
        return tag("div", "change", tag("div", "heading", *heading))
    is_whole = change.kind in ("create", "delete")  # its line numbers would say nothing
    rows = (tag("div", _LINES.get(line[:1], ""), line) for line in lines[is_whole:])
    return tag(
        "details",
        "change",
        tag("summary", "heading", *heading),
        tag("div", "diff", *rows),
        **({"open": ""} if is_open else {}),
    )


def _extent(change: Change) -> str:
    added, removed = change.line_counts
    facts = {
        counted(change.files, "file"): change.files,
        f"({change.hidden_files:,} hidden)": change.hidden_files,
        "replaces the file there": change.replaces,
        f"+{added:,}": added,
        f"−{removed:,}": removed,
    }
    return " ".join(words for words, applies in facts.items() if applies)
