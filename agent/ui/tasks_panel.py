"""The coding agent's tasks: their progress, their questions and their results."""

from functools import partial

import streamlit as st

from agent.outside.tasks import Tasks
from agent.ui.changes import show_changes
from agent.ui.text import Tone, badge, clipped, explained, label, show, show_code, show_problem, tag
from executors.task import Task

_MOST_SETTLED = 2
_REDRAW_SECONDS = 0.5
_TONES: dict[str, Tone] = {
    "running": "accent",
    "ready": "warn",
    "applied": "good",
    "done": "good",
    "failed": "bad",
}


def tasks_panel(tasks: Tasks) -> None:
    found = _shown(tasks)
    is_active = any(task.is_active for task in found)
    if found:
        st.fragment(_panel, run_every=_REDRAW_SECONDS if is_active else None)(tasks, is_active)


def _shown(tasks: Tasks) -> list[Task]:
    found = tasks.store.newest()
    return [
        it
        for at, it in enumerate(found)
        if at < _MOST_SETTLED or it.status in ("running", "ready", "interrupted", "failed")
    ]


def _panel(tasks: Tasks, was_active: bool) -> None:
    found = _shown(tasks)
    if was_active and not any(task.is_active for task in found):
        st.rerun()
    with st.container(key="card-tasks"):
        show("", tag("h2", "title", "Tasks"))
        for task in found:
            state = (
                badge("asks you", "warn")
                if task.permission
                else badge(task.status, _TONES.get(task.status, "plain"))
            )
            show("", state, tag("span", "said", f" {task.id}. {clipped(task.request, 200)}"))
            if words := "\n".join(filter(None, [task.said[-300:].strip(), task.activity])):
                show("note", words)
            if task.error:
                show_problem(task.error)
            _choices(tasks, task)


def _choices(tasks: Tasks, task: Task) -> None:
    if asked := task.permission:
        show_problem(asked.title, "warn")
        if asked.details:
            show_code(asked.details, "json")
        for option in asked.options:
            answer = explained(partial(tasks.permit, task.id, asked.id, option.id))
            # The kind is the protocol's own word, while the name is the agent's.
            st.button(
                option.kind.replace("_", " ").capitalize(),
                f"{asked.id}-{option.id}",
                help=label(option.name),
                on_click=answer,
                width="stretch",
            )
    if task.is_active:
        st.button(
            "Cancel the task",
            f"cancel-task-{task.id}",
            type="tertiary",
            on_click=explained(tasks.cancel),
            args=[task.id],
        )
    elif task.status in ("interrupted", "failed"):
        discard = explained(partial(tasks.settle, task.id, approve=False))
        st.button("Discard", f"Discard-{task.id}", type="tertiary", on_click=discard)
    elif task.status == "ready":
        show_changes(task.changes)
        with st.container(horizontal=True):
            for words, approve in ("Apply", True), ("Discard", False):
                settle = explained(partial(tasks.settle, task.id, approve=approve))
                st.button(
                    words,
                    f"{words}-{task.id}",
                    type="primary" if approve else "secondary",
                    on_click=settle,
                    width="stretch",
                )
