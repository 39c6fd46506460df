"""Tickets: read them, resolve them, and teach their answers to the knowledge base."""

import streamlit as st

from agent.runtime import Runtime
from agent.support.desk import MOST_ANSWER_CHARACTERS, question_of
from agent.ui.sources import show_sources
from agent.ui.text import badge, explained, moment, show, show_problem, show_prose, tag
from executors.reach import Ticket

PAGE_TICKETS = 10
_DELIVERIES = {"pending": "not yet delivered", "delivered": "delivered to the webhook"}


def tickets_page(runtime: Runtime) -> None:
    names = {"": "All", "open": "Open", "resolved": "Resolved"}
    status = st.radio(
        "Status",
        names,
        format_func=names.__getitem__,
        horizontal=True,
        label_visibility="collapsed",
    )
    limit = st.session_state.get("ticket_limit", PAGE_TICKETS)
    if not (tickets := runtime.desk.tickets.newest(status, limit + 1)):
        show("note", "No tickets. One is filed when someone asks for a person.")
    for ticket in tickets[:limit]:
        with st.container(key=f"card-ticket-{ticket.id}"):
            _story(ticket)
            _handling(runtime, ticket)
    if len(tickets) > limit:
        more = {"ticket_limit": limit + PAGE_TICKETS}
        st.button("Show earlier tickets", on_click=st.session_state.update, args=[more])


def _story(ticket: Ticket) -> None:
    state = badge("Open", "warn") if ticket.status == "open" else badge("Resolved", "good")
    facts = [
        ticket.type.replace("_", " "),
        moment(ticket.updated),
        _DELIVERIES.get(ticket.delivery),
    ]
    title = tag("h2", "title", f"Ticket {ticket.id} ", state)
    show("head", title, tag("span", "note", " · ".join(filter(None, facts))))
    show("prose", ticket.assistant_summary)
    if ticket.delivery == "failed":
        show_problem(f"Not delivered. {ticket.delivery_error}")
    with st.expander("Conversation and sources"):
        for turn in ticket.history:
            show("", tag("div", "said", turn.user_text or "(nothing heard)"), turn.answer_text)
        show_sources(ticket.sources)


def _handling(runtime: Runtime, ticket: Ticket) -> None:
    desk, number = runtime.desk, ticket.id
    if ticket.status == "open" or not ticket.answer:
        with st.form(f"resolve-{number}", border=False):
            st.text_area("Your answer", key=f"answer-{number}", max_chars=MOST_ANSWER_CHARACTERS)
            st.form_submit_button(
                "Resolve" if ticket.status == "open" else "Save the answer",
                type="primary",
                on_click=lambda: explained(desk.resolve)(
                    number, st.session_state[f"answer-{number}"]
                ),
            )
    else:
        show_prose(ticket.answer)
        if ticket.in_knowledge_base:
            show("note", "This answer is in the knowledge base.")
        else:
            # A caller's words may hold their name or number, so they can be edited first.
            st.text_input("The question that it answers", question_of(ticket), key=f"asks-{number}")
            st.button(
                "Add to the knowledge base",
                key=f"publish-{number}",
                type="primary",
                on_click=lambda: explained(desk.publish)(
                    number, st.session_state[f"asks-{number}"]
                ),
            )
    with st.container(horizontal=True):
        if desk.has_webhook and ticket.delivery != "delivered":
            st.button(
                "Send again", f"resend-{number}", on_click=explained(desk.deliver), args=[number]
            )
        with st.popover(
            "Delete", icon=":material/delete:", type="tertiary", key=f"delete-{number}"
        ):
            erase = explained(desk.delete)
            st.button("Delete this ticket", f"erase-{number}", on_click=erase, args=[number])
