"""Earlier turns and sessions: browse, search, reopen, export and delete."""

from functools import partial

import streamlit as st

from agent.store.history import PastTurn
from agent.ui.cards import Cards
from agent.ui.result_card import status_badge
from agent.ui.text import clipped, counted, moment, show, tag
from agent.ui.visit import Visit, open_session

PAGE_TURNS = 20
_ALL = ""


def history_page(visit: Visit) -> None:
    history = visit.runtime.history
    names = {visit.session_id: "This session", _ALL: "All sessions"}
    for past in history.sessions():
        name = f"{moment(past.updated)} · {clipped(past.title, 40)} · {counted(past.turns, 'turn')}"
        # A select box tells its options apart by their words.
        names.setdefault(past.id, f"{name} · {past.id}" if name in names.values() else name)
    left, right = st.columns(2)
    chosen = left.selectbox("Session", names, format_func=names.__getitem__, key="history_session")
    search = right.text_input(
        "Search all sessions", key="history_search", type="search", live=True
    ).strip()
    session_id = _ALL if search else chosen
    limit = st.session_state.get("history_limit", PAGE_TURNS)
    turns = history.turns(session_id, search, limit + 1)
    if not turns:
        show("note", "No turn matches." if search else "No turns yet.")
        return
    with st.container(horizontal=True):
        st.download_button(
            "Export",
            partial(history.export, session_id, search),
            "sayso-history.json",
            "application/json",
            icon=":material/download:",
            on_click="ignore",
        )
        if session_id:
            _session_buttons(visit, session_id)
    for turn in turns[:limit]:
        _turn(visit, turn)
    if len(turns) > limit:
        more = {"history_limit": limit + PAGE_TURNS}
        st.button("Show earlier turns", on_click=st.session_state.update, args=[more])


def _session_buttons(visit: Visit, session_id: str) -> None:
    if session_id != visit.session_id:
        st.button("Continue this session", on_click=open_session, args=[session_id])
    job = visit.runtime.latest_job(session_id)
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{session_id}"):
        st.write("This erases its turns, and what is remembered of them. Your files stay.")
        st.button(
            "Delete this session",
            key=f"erase-{session_id}",
            type="primary",
            disabled=bool(job and not job.finished),
            on_click=partial(_delete, visit, session_id),
        )


def _delete(visit: Visit, session_id: str) -> None:
    visit.runtime.delete_session(session_id)
    del st.session_state["history_session"]
    if session_id == visit.session_id:
        open_session()


def _turn(visit: Visit, turn: PastTurn) -> None:
    result = turn.result
    key = f"{result.session_id}-{result.turn_id}"
    is_open = st.session_state.get("open_turn") == key
    with st.container(key=f"past-{key}", horizontal=True, vertical_alignment="center", wrap=False):
        show(
            "past",
            tag("div", "said", clipped(result.user_text, 200) or "(nothing heard)"),
            tag(
                "div",
                "note",
                status_badge(visit, result),
                f" {moment(turn.created)} · {clipped(result.answer_text, 200)}",
            ),
        )
        st.button(
            "Close" if is_open else "Open",
            key=f"open-{key}",
            on_click=st.session_state.update,
            args=[{"open_turn": None if is_open else key}],
        )
    if is_open:
        Cards(visit, result).show()
