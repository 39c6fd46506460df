"""The hands-free switch, and the bar that carries the conversation while it is on."""

import streamlit as st

from agent.ui.theme import asset
from agent.ui.visit import CONFIRM, Visit

HANDS_FREE = "hands_free"

_call = st.components.v2.component(
    "hands_free",
    html=(
        '<div class="sayso call"><span class="badge accent"></span>'
        '<progress value="0" aria-label="Input level"></progress>'
        '<span class="words" aria-live="polite"></span><button type="button">Interrupt</button>'
        '<span class="note notice" role="status"></span></div>'
    ),
    js=asset("remedies.js") + asset("hands_free.js"),
    isolate_styles=False,
)


def hands_free(visit: Visit) -> None:
    def give_way() -> None:
        st.session_state[HANDS_FREE] = False
        st.toast("Hands-free moved to another tab.")

    with st.container(key="hands-free-switch"):
        is_on = st.toggle("Hands-free", key=HANDS_FREE)
    if is_on:
        _call(
            key="call",
            data={"session": visit.session_id, "confirm": st.session_state.get(CONFIRM, True)},
            on_turn_change=lambda: None,
            on_replaced_change=give_way,
        )
