"""The change that waits for approval, and the switch that turns approval off."""

from functools import partial

import streamlit as st

from agent.ui.changes import show_calls, show_changes
from agent.ui.text import show, tag
from agent.ui.visit import CONFIRM, Visit


def pending_panel(visit: Visit, place: str) -> None:
    asked = visit.waiting
    if not asked or not asked.pending:
        show("nothing-pending", tag("h2", "title", "Pending change"), "Nothing is waiting for you.")
        return
    with st.container(key=f"pending-{place}"):
        show("", tag("h2", "title", "Pending change"), tag("div", "answer", asked.answer_text))
        if asked.pending.changes:
            show_changes(asked.pending.changes)
        show_calls(asked.pending.calls)
        with st.container(horizontal=True):
            for words, approve in ("Confirm", True), ("Cancel", False):
                st.button(
                    words,
                    # With the id in the key, a late click cannot land on a newer change.
                    key=f"{words}-{place}-{asked.pending.id}",
                    type="primary" if approve else "secondary",
                    width="stretch",
                    disabled=bool(visit.running),
                    on_click=partial(visit.answer, asked, approve=approve),
                )


def confirm_switch() -> None:
    """Kept in a session cookie: in the address, a link or a bookmark could turn it off."""
    cookie = f"sayso_confirm_{st.get_option('server.port')}"
    st.session_state.setdefault(CONFIRM, st.context.cookies.get(cookie) != "off")

    def remember() -> None:
        st.session_state["confirm_was_chosen"] = True

    is_on = st.toggle("Confirm changes", key=CONFIRM, on_change=remember)
    st.caption(
        "Nothing changes until you approve it."
        if is_on
        else "Changes are made at once when Sayso is sure. You can undo them."
    )
    with st.container(key="cookie"):
        if "confirm_was_chosen" in st.session_state:
            setting = f"{cookie}={'on' if is_on else 'off'}; path=/; samesite=strict"
            st.html(f"<script>document.cookie = '{setting}'</script>", unsafe_allow_javascript=True)
