"""What a turn produced, and what can be done with it."""

from functools import partial

import streamlit as st

from agent.results import TurnResult
from agent.ui.backends import backend_notes
from agent.ui.changes import show_calls, show_changes
from agent.ui.files_page import download_button
from agent.ui.sources import show_sources
from agent.ui.text import Html, Tone, badge, label, show, show_code, show_prose
from agent.ui.visit import Visit
from executors.actions import registry
from executors.languages import named, syntax_of
from executors.plan import Step
from executors.preview import Change

_MOST_DOWNLOADS = 4
_STATUSES: dict[str, tuple[str, Tone]] = {
    "done": ("Done", "good"),
    "needs_confirmation": ("Waiting for you", "warn"),
    "needs_input": ("Question", "warn"),
    "no_speech": ("No speech", "plain"),
    "refused": ("Refused", "warn"),
    "cancelled": ("Cancelled", "plain"),
    "failed": ("Failed", "bad"),
}


def status_badge(visit: Visit, result: TurnResult) -> Html:
    if result.handoff_ticket:
        return badge("Ticket filed", "accent")
    if result.pending and not visit.is_waiting(result):
        return badge("Expired")
    commit = visit.runtime.journal.get(result.commit_id) if result.commit_id else None
    return badge("Undone") if commit and commit.taken_back else badge(*_STATUSES[result.status])


def result_body(visit: Visit, result: TurnResult, *, is_current: bool, running: bool) -> None:
    if not running:
        _answer(visit, result)
    outputs = [
        step for step in result.steps if step.output and step.output not in result.answer_text
    ]
    for step in outputs:
        if (syntax := _syntax(step)) == "prose":
            show_prose(step.output)
        else:
            show_code(step.output, syntax)
    show_sources(result.sources)
    changes = result.pending.changes if result.pending else result.changes
    if unseen := [change for change in changes if not _is_shown_whole(change, outputs)]:
        show_changes(unseen)
    show_calls(result.pending.calls if result.pending else [])
    if not running:
        with st.container(horizontal=True, key="result-buttons"):
            _buttons(visit, result, is_current)
    if result.backends and not running:
        with st.container(horizontal=True, key="backend-notes"):
            backend_notes(result)


def _answer(visit: Visit, result: TurnResult) -> None:
    has_reached_out = any(registry()[step.intent].effect == "external" for step in result.steps)
    if (result.failed_stage and not has_reached_out) or result.status == "no_speech":
        show(
            "note", f"Nothing was changed. The {result.failed_stage or 'transcript'} card says why."
        )
        return
    show_prose(result.answer_text)
    if result.interrupted and result.spoken_text:
        show("note", f"Interrupted after “{result.spoken_text}”.")
    if result.pending and not visit.is_waiting(result):
        show("note", "This change is no longer waiting for an answer. Ask again if you want it.")


def _syntax(step: Step) -> str:
    """A step states its syntax when it ends, so until then its parameters must tell."""
    if step.status != "running":
        return step.syntax
    if step.intent == "write_code" and not step.parameters.get("path"):
        language = named(step.parameters.get("language") or "python")
        return language.tag if language else "text"
    if step.intent == "run_code":
        return "text"
    is_talk = step.intent in ("general_chat", "summarize_text")
    return "prose" if is_talk else syntax_of(step.parameters.get("path", ""))


def _is_shown_whole(change: Change, outputs: list[Step]) -> bool:
    added = "\n".join(line[1:] for line in change.diff.split("\n")[1:]).strip()
    return change.kind == "create" and any(step.output.strip() == added for step in outputs)


def _buttons(visit: Visit, result: TurnResult, is_current: bool) -> None:
    for number, option in enumerate(result.options if is_current else []):
        key = f"option-{result.turn_id}-{number}"
        st.button(label(option), key=key, on_click=visit.say, args=[option])
    commit = visit.runtime.journal.get(result.commit_id) if result.commit_id else None
    if commit and not commit.taken_back:
        for change in result.changes[:_MOST_DOWNLOADS]:
            download_button(visit.runtime.workspace, change.path)
        st.button(
            "Redo" if commit.is_undo else "Undo",
            icon=":material/redo:" if commit.is_undo else ":material/undo:",
            key=f"undo-{commit.id}",
            on_click=partial(visit.undo, commit.id, redo=commit.is_undo),
        )
    elif not commit and result.status == "done" and result.steps and result.steps[-1].output:
        output = result.steps[-1].output
        st.download_button(
            "Download", lambda: output, "sayso.txt", icon=":material/download:", on_click="ignore"
        )
