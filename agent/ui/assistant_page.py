"""The main view: the three ways to give a command, and the latest turn's cards."""

import io
from collections.abc import Iterator
from itertools import chain, repeat

import streamlit as st

from agent.audio.decoding import MAX_HOURS
from agent.ui.cards import Cards
from agent.ui.microphone import microphone, microphone_trouble
from agent.ui.read_aloud import read_aloud
from agent.ui.text import show, tag
from agent.ui.timings import timings
from agent.ui.visit import Visit

_ASK_EVERY_SECONDS = 0.2
_REDRAW_SECONDS = 0.35
SUGGESTIONS = {
    "Write a Fibonacci function and save it as utils.py": "code",
    "Create shopping.txt with milk, eggs and bread": "note_add",
    "Show me the five largest files": "folder_open",
    "新建一个叫 notes.md 的文件": "translate",
}


def assistant_page(visit: Visit) -> None:
    with st.container(key="composer", horizontal=True, vertical_alignment="center"):
        microphone(visit.play)
        st.chat_input(
            "or type a command",
            key="command",
            on_submit=lambda: visit.say(st.session_state["command"] or ""),
        )
        _upload(visit)
    microphone_trouble()
    with st.container(key="turn"):
        if visit.running:
            # The first drawing cannot wait, since the last turn's cards stay until it ends.
            waits = chain([0.0], repeat(_REDRAW_SECONDS))
            st.fragment(_running_turn, run_every=_ASK_EVERY_SECONDS)(visit, waits)
        elif result := visit.shown:
            with st.container():  # as a fragment has, so that each card replaces its own kind
                Cards(visit, result, is_current=True).show()
                timings(visit, result)
                read_aloud(visit.runtime, result)
        else:
            _welcome(visit)


def _running_turn(visit: Visit, waits: Iterator[float]) -> None:
    visit.rerun_once_finished()
    if job := visit.running:
        Cards(visit, job.result, is_current=True, job=job).show()
    # Waiting out the time to the next redraw shows the result as soon as there is one.
    visit.rerun_once_finished(next(waits))


def _upload(visit: Visit) -> None:
    # New keys close the popover and let go of the file, so an old upload cannot run again.
    number = st.session_state.get("uploads", 0)
    with st.popover("Upload", icon=":material/upload:", key=f"upload-{number}"):
        file = st.file_uploader(
            f"A recording: wav, mp3, m4a, ogg, flac, webm and more, up to {MAX_HOURS} hours",
            key=f"file-{number}",
        )

        def send(summarize: bool) -> None:
            assert file
            st.session_state["uploads"] = number + 1
            visit.play(io.BytesIO(file.getvalue()), file.file_id, summarize=summarize)

        with st.container(horizontal=True):
            st.button(
                "Run as a command", type="primary", disabled=not file, on_click=send, args=[False]
            )
            st.button("Summarize this recording", disabled=not file, on_click=send, args=[True])


def _welcome(visit: Visit) -> None:
    if visit.runtime.services.is_support:
        advice = "Answers come from the knowledge base. You can ask for a person at any time."
        show("welcome", tag("h1", "", "What would you like to know?"), tag("p", "", advice))
        return
    show(
        "welcome",
        tag("h1", "", "Say what you want done with your files."),
        tag("p", "", "See exactly what will change, then say yes. For example:"),
    )
    with st.container(key="suggestions"):
        for words, icon in SUGGESTIONS.items():
            st.button(
                words, icon=f":material/{icon}:", on_click=visit.say, args=[words], width="stretch"
            )
