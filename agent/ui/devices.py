"""The voice devices that are connected, and a page that follows one."""

import streamlit as st

from agent.ui.text import label, show, tag
from agent.ui.visit import Visit, open_session

_WATCH_SECONDS = 1


def devices_panel(visit: Visit) -> None:
    devices = list(visit.runtime.devices)
    if devices:
        show("", tag("h2", "title", "Devices"))
    for session_id in devices:
        is_followed = session_id == visit.session_id
        st.button(
            label(session_id),
            f"device-{session_id}",
            icon=":material/speaker:",
            disabled=is_followed,
            on_click=open_session,
            args=[session_id],
            width="stretch",
        )
    if visit.session_id in devices:
        st.fragment(_rerun_at_a_new_turn, run_every=_WATCH_SECONDS)(visit)


def _rerun_at_a_new_turn(visit: Visit) -> None:
    if visit.runtime.latest_job(visit.session_id) is not visit.job:
        st.rerun()
