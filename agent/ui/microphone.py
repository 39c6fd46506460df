"""The record button, and what to do when the browser will not record."""

import io
from collections.abc import Callable
from typing import IO

import streamlit as st

from agent.ui.theme import asset

_trouble = st.components.v2.component(
    "microphone_trouble", js=asset("remedies.js") + asset("microphone.js"), isolate_styles=False
)


def microphone(on_recording: Callable[[IO[bytes], str], None]) -> None:
    # Streamlit serves a component's files only if it was declared during a run of the page.
    from streamlit_mic_recorder import mic_recorder

    # A new key replaces the recorder. The old one would hold the microphone open, and would send
    # its recording again with every click on the page.
    number = st.session_state.get("recordings", 0)
    with st.container(key="microphone", width=172):
        recording = mic_recorder(
            "Record", "Stop and send", use_container_width=True, key=f"recorder-{number}"
        )
    if recording:
        on_recording(io.BytesIO(recording["bytes"]), f"recording {recording['id']}")
        st.session_state["recordings"] = number + 1
        st.session_state.pop(f"recorder-{number}_output", None)
        st.rerun()


def microphone_trouble() -> None:
    _trouble(key="microphone_trouble", data=asset("recorder.css"))
