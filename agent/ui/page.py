"""The page: its sidebar and its views."""

import logging
from collections.abc import Callable

import streamlit as st

from agent.runtime import Runtime
from agent.ui.assistant_page import assistant_page
from agent.ui.backends import backend_choice
from agent.ui.devices import devices_panel
from agent.ui.files_page import files_page
from agent.ui.hands_free import hands_free
from agent.ui.history_page import history_page
from agent.ui.knowledge_page import knowledge_page
from agent.ui.model_status import model_status
from agent.ui.pending import confirm_switch, pending_panel
from agent.ui.read_aloud import read_aloud_switch
from agent.ui.settings_page import settings_page
from agent.ui.tasks_panel import tasks_panel
from agent.ui.theme import apply_theme
from agent.ui.tickets_page import tickets_page
from agent.ui.visit import ASSISTANT, VIEW, Visit, open_session

_WATCH_SECONDS = 0.5

# Streamlit logs a notice whenever a redraw crosses the end of a turn, which is harmless.
logging.getLogger("streamlit.runtime.app_session").addFilter(
    lambda record: record.levelno > logging.INFO
)


def show_page(runtime: Runtime) -> None:
    apply_theme()
    visit = Visit(runtime)
    with st.sidebar:
        if not runtime.services.is_support:
            with st.container():
                pending_panel(visit, "sidebar")
            with st.container(key="tasks"):
                tasks_panel(runtime.tasks)
            confirm_switch()
        read_aloud_switch()
        with st.container(key="devices"):
            devices_panel(visit)
        backends = st.expander(
            "Speech and language models", icon=":material/tune:", key="backends", on_change="rerun"
        )
        st.button("New session", icon=":material/add:", on_click=open_session, width="stretch")
    views: dict[str, Callable[[], None]] = {
        ASSISTANT: lambda: assistant_page(visit),
        "History": lambda: history_page(visit),
        "Files": lambda: files_page(runtime.workspace),
        "Knowledge": lambda: knowledge_page(runtime),
        "Tickets": lambda: tickets_page(runtime),
        "Turn lab": _turn_lab,
        "Settings": lambda: settings_page(runtime),
    }
    if runtime.services.is_support:
        del views["Files"], views["Turn lab"]
    # Containers that are always there keep the recorder in its place, and so keep it recording.
    with st.container(key="models"):
        model_status(runtime)
    with st.container(key="hands-free"):
        hands_free(visit)
    tabs = st.tabs(list(views), key=VIEW, on_change="rerun", bind="query-params")
    for tab, view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                view()
    if visit.waiting:
        with st.container(key="sheet"):  # the style sheet shows it while the sidebar is closed
            pending_panel(visit, "sheet")
    if visit.running and not tabs[0].open:
        st.fragment(visit.rerun_once_finished, run_every=_WATCH_SECONDS)()
    if backends.open:
        with backends:  # drawn last, because it may wait for a service's list of models
            backend_choice(runtime)


def _turn_lab() -> None:
    """It brings the recogniser's libraries, which no start should wait for."""
    from agent.ui.turn_lab_page import turn_lab_page

    turn_lab_page()
