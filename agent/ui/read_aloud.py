"""Speaks the replies to recorded and typed turns, for those who switch that on."""

import numpy as np
import streamlit as st

from agent.audio.decoding import Samples
from agent.jobs import Job
from agent.loading import Loading
from agent.results import Playback, TurnResult
from agent.runtime import Runtime
from agent.tts import wording
from agent.tts.protocol import VOICE_RATE, Voice
from agent.tts.sentences import Sentences
from agent.ui.hands_free import HANDS_FREE
from agent.ui.text import show
from executors.errors import SaysoError

READ_ALOUD = "read_aloud"


def read_aloud_switch() -> None:
    st.toggle("Speak replies", key=READ_ALOUD, help="Hands-free, replies are always spoken.")


def read_aloud(runtime: Runtime, result: TurnResult) -> None:
    """A reply plays by itself once, and only if it came while the switch was on."""
    state, reply = st.session_state, (result.turn_id, result.answer_text)
    is_new, state["last_reply"] = state.get("last_reply") != reply, reply
    if not state.get(READ_ALOUD) or state.get(HANDS_FREE) or not runtime.engines.voice:
        state.pop("reply_audio", None)
        return
    if is_new:
        state["reply_audio"] = _spoken(runtime, runtime.engines.voice, result)
        st.rerun()  # the card must now say who spoke, and whether the text left the machine
    audio = state.get("reply_audio", "")
    if isinstance(audio, str):
        show("note", audio)
    elif len(audio):
        st.audio(audio, sample_rate=VOICE_RATE, autoplay=True)


def _spoken(runtime: Runtime, voice: Loading[Voice], result: TurnResult) -> Samples | str:
    """The audio, or why there is none."""
    job = Job("", "")
    sentences = Sentences(result.language).take(wording.in_the_end(result), whole=True)
    try:
        parts = [voice.get(job).speak(sentence, result.language) for sentence in sentences]
    except SaysoError as error:
        return str(error)
    finally:
        if not result.spoken_text:
            playback = Playback(backends=job.backends)
            runtime.history.save_playback(result.session_id, result.turn_id, playback)
    return np.concatenate([np.zeros(0, np.int16), *parts])
