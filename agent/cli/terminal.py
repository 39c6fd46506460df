"""Shows turn results in a terminal, and asks for approval there."""

import json
import re
import sys
from collections.abc import Iterator

from agent.cli.connection import Connection, ThroughServer
from agent.results import Event, Progressed, TurnResult
from executors.preview import describe

EXIT_CODES = {"done": 0, "needs_confirmation": 3, "needs_input": 3}
_OUTSIDE = ("run_code", "use_tool")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: str, end: str = "\n") -> None:
    """Control characters from a file or a model must not drive the terminal."""
    print(_CONTROL.sub("\ufffd", text.replace("\r\n", "\n")), end=end, flush=True)


def with_progress(events: Iterator[Event], connection: Connection) -> Iterator[Event]:
    """Passes the events on, and prints a line for each twentieth of a long wait."""
    # A runtime of the command's own already logs how its models load.
    subject = "" if isinstance(connection, ThroughServer) else "Transcribing"
    shown = None
    for event in events:
        if isinstance(event, Progressed) and event.message.startswith(subject):
            mark = event.message if event.fraction is None else int(20 * event.fraction)
            if mark != shown:
                print(event.message, file=sys.stderr)
            shown = mark
        yield event


def conclude(
    result: TurnResult,
    connection: Connection,
    *,
    as_json: bool,
    streamed: str = "",
    approve: bool = False,
) -> int:
    """Prints the result, settles a pending change if someone can answer, gives the exit code."""
    if result.pending and approve:
        result = connection.confirm(result.pending.id, approve=True)
    if as_json:
        print(result.model_dump_json())
    else:
        _show_result(result, streamed)
    while pending := result.pending:
        can_ask, approved = sys.stdin.isatty() and not as_json, False
        try:
            approved = can_ask and _ask()
        finally:
            # Left waiting in a server, the change could ride along with a later `--yes`.
            settled = _settled(connection, pending.id, approved=approved)
        if not can_ask:
            remedy = "approve in a terminal" + ", or pass --yes" * (not pending.calls)
            print(f"Nothing was changed: {remedy}.", file=sys.stderr)
            break
        has_gone_on, result = settled.turn_id != result.turn_id, settled
        if has_gone_on:
            _show_result(result, "")
        else:
            show(result.answer_text)
    return EXIT_CODES.get(result.status, 1)


def _settled(connection: Connection, pending_id: str, *, approved: bool) -> TurnResult:
    try:
        return connection.confirm(pending_id, approve=approved)
    except KeyboardInterrupt:
        connection.interrupt()  # an approved program or tool may still be running
        raise


def _show_result(result: TurnResult, streamed: str) -> None:
    for use in result.backends:
        if use.passed_over:
            print(f"{use.name} was passed over. {use.passed_over!r}", file=sys.stderr)
    for step in result.steps:
        is_shown = step.output in streamed or step.output in result.answer_text
        if not is_shown and (step.intent in _OUTSIDE or not (result.pending or result.changes)):
            show(step.output.rstrip("\n"))
    for change in result.pending.changes if result.pending else []:
        heading = describe([change], done=False).spoken_in(result.language)
        show(f"{heading}\n{change.diff}".rstrip())
    for call in result.pending.calls if result.pending else []:
        given = json.dumps(call.arguments, ensure_ascii=False, indent=1)
        show(f"{call.tool} {given}\n{call.note}".lstrip())
    if result.answer_text not in streamed:
        show(result.answer_text)
    show_sources(result)


def show_sources(result: TurnResult) -> None:
    for source in result.sources:
        if source.quote:
            show(f"Source: {source.title} ({source.doc_id}), score {source.score:.2f}")


def _ask() -> bool:
    try:
        return input("[y/N] ").strip().lower() in ("y", "yes", "是", "好")
    except EOFError:
        return False
