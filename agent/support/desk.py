"""Files tickets, posts them to the user's webhook, and resolves them."""

import json
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import httpx

from agent.knowledge.library import Library
from agent.places import state_folder
from agent.results import TurnResult
from agent.settings import Settings
from agent.store.tickets import Tickets
from agent.surrogates import without_surrogates
from executors.errors import Refused
from executors.reach import Source, Ticket, TicketTurn, TicketType

SAME_TICKET_WITHIN_SECONDS = 30 * 60
WEBHOOK_SECONDS = 10
MOST_TEXT_CHARACTERS = 4000
MOST_ANSWER_CHARACTERS = 20_000
_MOST_SOURCES = 5


class HelpDesk:
    def __init__(self, settings: Settings, library: Library) -> None:
        self._library = library
        self.tickets = Tickets(state_folder(settings) / "tickets.db")
        self._webhook = settings.webhook_url
        self._deliveries = ThreadPoolExecutor(1, "webhook")

    @property
    def has_webhook(self) -> bool:
        return bool(self._webhook)

    def file(
        self, kind: TicketType, reason: str, turns: Sequence[TurnResult], sources: Sequence[Source]
    ) -> Ticket:
        """`turns` end with the one that hands off. A caller who goes on adds to their ticket."""
        now, last = time.time(), turns[-1]
        history = [_ticket_turn(turn) for turn in turns]
        cited = [*sources, *(it for turn in reversed(turns) for it in turn.sources[:1])]
        earlier = self.tickets.latest_of(last.session_id)
        if earlier and (
            earlier.status != "open" or now - earlier.updated > SAME_TICKET_WITHIN_SECONDS
        ):
            earlier = None
        if earlier:
            history = list({it.turn_id: it for it in [*earlier.history, *history]}.values())
            cited += earlier.sources
            kind = earlier.type
            reason = earlier.reason if reason in earlier.reason else f"{earlier.reason} {reason}"
        ticket = Ticket(
            id=earlier.id if earlier else 0,
            type=kind,
            reason=reason,
            session_id=last.session_id,
            created=earlier.created if earlier else now,
            updated=now,
            last_user_text=next((it.user_text for it in reversed(history) if it.user_text), ""),
            assistant_summary=_summary(reason, turns),
            history=history,
            sources=list({it.content: it for it in cited}.values())[:_MOST_SOURCES],
            delivery="pending" if self._webhook else "none",
        )
        # A person may have answered the earlier ticket since it was read.
        news = {name: it for name, it in ticket if name not in ("answer", "in_knowledge_base")}
        ticket = (
            self.tickets.change(ticket.id, lambda _: news) if earlier else self.tickets.add(ticket)
        )
        if self._webhook:
            self._deliveries.submit(self.deliver, ticket.id)
        return ticket

    def deliver(self, number: int) -> Ticket:
        """Errors never quote the address, which often is the secret."""
        if not self._webhook:
            raise Refused("No webhook is set. SAYSO_WEBHOOK_URL sets one.")
        body = self.tickets.get(number).model_dump(exclude={"delivery", "delivery_error"})
        try:
            address = self._webhook.get_secret_value()
            with httpx.stream("POST", address, json=body, timeout=WEBHOOK_SECONDS) as reply:
                error = "" if reply.is_success else f"The webhook answered {reply.status_code}."
        except httpx.TimeoutException:
            error = f"The webhook did not answer within {WEBHOOK_SECONDS} s."
        except (httpx.HTTPError, httpx.InvalidURL) as failure:
            error = f"The webhook could not be reached ({type(failure).__name__})."
        delivery = "failed" if error else "delivered"
        return self.tickets.change(
            number, lambda _: {"delivery": delivery, "delivery_error": error}
        )

    def resolve(self, number: int, answer: str) -> Ticket:
        if len(answer) > MOST_ANSWER_CHARACTERS:
            raise Refused(f"An answer may have {MOST_ANSWER_CHARACTERS:,} characters at most.")
        answer = without_surrogates(answer.strip())

        def resolved(ticket: Ticket) -> dict[str, object]:
            is_published = ticket.in_knowledge_base and answer in ("", ticket.answer)
            return {
                "status": "resolved",
                "answer": answer or ticket.answer,
                "in_knowledge_base": is_published,
            }

        if not (ticket := self.tickets.change(number, resolved)).in_knowledge_base:
            self._unpublish(number)
        return ticket

    def delete(self, number: int) -> None:
        self.tickets.delete(number)
        self._unpublish(number)

    def publish(self, number: int, question: str = "") -> Ticket:
        """Adds a ticket's answer to the knowledge base, under the question that it answers."""
        if not (ticket := self.tickets.get(number)).answer:
            raise Refused(f"Ticket {number} has no answer yet. Resolve it with one first.")
        title = question.strip() or question_of(ticket)
        document = {"doc_id": f"ticket-{number}", "title": title, "content": ticket.answer}
        self._library.added.upload(_document_name(number), json.dumps(document).encode())
        self._library.indexer.refresh(if_started=True)
        return self.tickets.change(number, lambda _: {"in_knowledge_base": True})

    def _unpublish(self, number: int) -> None:
        added = self._library.added
        for place in added.places():
            if added.is_upload(place) and place.name == _document_name(number):
                added.remove(place)

    def close(self) -> None:
        self._deliveries.shutdown()
        self.tickets.close()


def question_of(ticket: Ticket) -> str:
    """The last words may only be "get me a person"."""
    unanswered = [it.user_text for it in ticket.history if it.status == "refused"]
    is_about_it = ticket.type in ("sensitive_topic", "unanswered") or not unanswered
    return (ticket.last_user_text if is_about_it else unanswered[-1])[:200]


def _document_name(number: int) -> str:
    return f"ticket-{number}.jsonl"


def _ticket_turn(turn: TurnResult) -> TicketTurn:
    user_text, answer_text = (
        it[:MOST_TEXT_CHARACTERS] for it in (turn.user_text, turn.answer_text)
    )
    return TicketTurn(
        turn_id=turn.turn_id, user_text=user_text, answer_text=answer_text, status=turn.status
    )


def _summary(reason: str, turns: Sequence[TurnResult]) -> str:
    """From the record alone, so that it holds nothing that was not said."""

    def quoted(chosen: list[TurnResult]) -> str:
        return ", ".join(f"“{turn.user_text[:120]}”" for turn in chosen[-3:] if turn.user_text)

    parts = {
        "Answered from the documents": quoted([turn for turn in turns if turn.sources]),
        "Left unanswered": quoted([turn for turn in turns if turn.status == "refused"]),
        "Last words": quoted([turns[-1]]),
    }
    return " ".join([reason, *(f"{name}: {words}." for name, words in parts.items() if words)])
