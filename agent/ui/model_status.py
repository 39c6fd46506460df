"""Downloads and loading, shown until every model is ready."""

import streamlit as st

from agent.runtime import Runtime
from agent.ui.text import show, show_problem, show_progress, tag

_REDRAW_SECONDS = 0.5


def model_status(runtime: Runtime) -> None:
    if _is_loading(runtime):
        st.fragment(_until_loaded, run_every=_REDRAW_SECONDS)(runtime)
    else:
        _failures(runtime)


def _is_loading(runtime: Runtime) -> bool:
    return any(engine.state in ("waiting", "loading") for engine in runtime.engines.all)


def _until_loaded(runtime: Runtime) -> None:
    if not _is_loading(runtime):
        st.rerun()
    engines = runtime.engines
    with st.container(key="card-models"):
        advice = "You can start now; a command waits for the model that it needs."
        can_hear = engines.recogniser.state == "ready"
        show("", tag("h2", "title", "Getting ready"), advice if can_hear else "")
        for engine in engines.all:
            if engine.state == "loading":
                show_progress(engine.message, engine.fraction)
            elif engine.state == "waiting":
                show("note", f"Next: the {engine.name}")
    _failures(runtime)


def _failures(runtime: Runtime) -> None:
    for engine in runtime.engines.needed:
        if engine.state == "failed":
            show_problem(engine.message)
            st.button("Try again", key=f"retry-{engine.name}", on_click=engine.start)
