"""`sayso tickets`"""

import json
import sys
import time
from argparse import Namespace
from contextlib import closing

from agent.cli.terminal import show
from agent.runtime import Runtime
from agent.settings import load_settings
from agent.support.desk import question_of
from executors.errors import SaysoError
from executors.reach import Ticket


def run(options: Namespace) -> int:
    action, number, settings = options.action, options.number, load_settings()
    if (number is None) != (action == "list"):
        raise SaysoError("Give a ticket's number with show, resolve, resend, publish and delete.")
    with closing(Runtime(settings)) as runtime:
        desk = runtime.desk
        if action == "list":
            _list(desk.tickets.newest("open" * options.open), as_json=options.json)
            return 0
        ticket = desk.tickets.get(number)
        if action == "resolve":
            ticket = desk.resolve(number, options.answer)
        elif action == "resend":
            ticket = desk.deliver(number)
        elif action == "delete":
            desk.delete(number)
        elif action == "publish":
            ticket = desk.publish(number, options.question)
            print(
                f"Callers will see it under: {options.question or question_of(ticket)!r}",
                file=sys.stderr,
            )
    if options.json:
        print(ticket.model_dump_json())
    elif action == "delete":
        show(f"Deleted ticket {number}.")
    else:
        show(f"{_line(ticket)}\n{ticket.assistant_summary}")
        for turn in ticket.history if action == "show" else []:
            show(f"> {turn.user_text}\n{turn.answer_text}".rstrip())
        if ticket.answer:
            show(f"Answer{' (in the knowledge base)' * ticket.in_knowledge_base}: {ticket.answer}")
    return int(action == "resend" and ticket.delivery != "delivered")


def _list(tickets: list[Ticket], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps([ticket.model_dump() for ticket in tickets], ensure_ascii=False))
    else:
        show("\n".join(map(_line, tickets)) or "No tickets.")


def _line(ticket: Ticket) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(ticket.updated))
    said = " ".join(ticket.last_user_text[:80].split())
    line = f"{ticket.id:>4}  {when}  {ticket.status:8}  {ticket.type:15}  {said}"
    return (
        f"{line}\n      Not delivered: {ticket.delivery_error}" if ticket.delivery_error else line
    )
