"""The documents that answers come from, and what is remembered."""

from pathlib import Path

import streamlit as st

from agent.knowledge.library import Library
from agent.knowledge.memory import CHANGE, FACT, Memories
from agent.knowledge.shelves import FORMATS
from agent.runtime import Runtime
from agent.ui.text import (
    clipped,
    counted,
    explained,
    moment,
    show,
    show_problem,
    show_progress,
    tag,
)

PAGE_MEMORIES = 20
_MOST_PROBLEMS = 20
_REDRAW_SECONDS = 0.5
_GLANCE_SECONDS = 0.3


def knowledge_page(runtime: Runtime) -> None:
    library, is_support = runtime.library, runtime.services.is_support
    # A page that redraws because indexing has ended must not start it again.
    if not st.session_state.pop("indexing_ended", False):
        library.indexer.wait(library.indexer.refresh(), _GLANCE_SECONDS, for_vectors=True)
    with st.container(key="card-documents"):
        _documents(
            library, "what you add here" if is_support else "the workspace and what you add here"
        )
    if not is_support:
        with st.container(key="card-memory"):
            _memories(runtime.memories)


def _documents(library: Library, scope: str) -> None:
    status = library.status()
    size = f"{counted(status.files, 'file')} · {counted(status.passages, 'passage')}"
    show("head", tag("h2", "title", "Documents"), tag("span", "note", size))
    show("note", f"Answers come from {scope}: {FORMATS}.")
    with st.container():
        if status.indexing:
            st.fragment(_progress, run_every=_REDRAW_SECONDS)(library)
        elif status.failure:
            show_problem(status.failure)
        problems = [f"{Path(path).name}: {problem}" for path, problem in status.problems.items()]
        if more := len(problems[_MOST_PROBLEMS:]):
            problems[_MOST_PROBLEMS:] = [f"…and {more:,} more. `sayso kb list` names them all."]
        if problems:
            show_problem("\n".join(problems), "warn")
    _adding(library)
    for place in map(Path, status.places):
        with st.container(
            key=f"past-place-{place}", horizontal=True, vertical_alignment="center", wrap=False
        ):
            is_upload = library.added.is_upload(place)
            where = "Kept by Sayso" if is_upload else str(place.parent)
            show("past", tag("div", "said", place.name), tag("div", "note", where))
            st.button(
                "Delete" if is_upload else "Remove",
                key=f"remove-{place}",
                on_click=explained(library.added.remove),
                args=[place],
            )


def _progress(library: Library) -> None:
    if not library.indexer.is_busy:
        st.session_state["indexing_ended"] = True
        st.rerun()
    show_progress(library.indexer.message or "Looking for changes", library.indexer.fraction)


def _adding(library: Library) -> None:
    key = f"documents-{st.session_state.get('document_uploads', 0)}"

    def upload() -> None:
        st.session_state["document_uploads"] = st.session_state.get("document_uploads", 0) + 1
        for file in st.session_state[key]:
            explained(library.added.upload)(file.name, file.getvalue())

    def add() -> None:
        if path := st.session_state["place"].strip().strip("\"'"):
            explained(library.added.add)(Path(path))

    st.file_uploader(
        "Upload documents",
        accept_multiple_files=True,
        key=key,
        on_change=upload,
        max_upload_size=200,
    )
    with (
        st.form("add-place", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Or a file or folder on this computer, kept up to date", key="place")
        st.form_submit_button("Add", on_click=add)


def _memories(memories: Memories) -> None:
    show("head", tag("h2", "title", "Memory"))
    names = {FACT: "What you told me", CHANGE: "Changes I made"}
    kind = st.radio(
        "Kind", names, format_func=names.__getitem__, horizontal=True, label_visibility="collapsed"
    )
    limit = st.session_state.get("memory_limit", PAGE_MEMORIES)
    if not (found := memories.newest(kind, limit + 1)):
        show("note", "Nothing yet. Say “remember that…”." if kind == FACT else "Nothing yet.")
    for it in found[:limit]:
        with st.container(
            key=f"past-memory-{it.key}", horizontal=True, vertical_alignment="center", wrap=False
        ):
            note = " · ".join(filter(None, [moment(it.created), clipped(it.done, 200)]))
            show("", tag("div", "said", it.said), tag("div", "note", note))
            st.button("Forget", key=f"forget-{it.key}", on_click=memories.forget, args=[[it.key]])
    if len(found) > limit:
        more = {"memory_limit": limit + PAGE_MEMORIES}
        st.button("Show earlier ones", on_click=st.session_state.update, args=[more])
