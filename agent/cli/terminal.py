"""Shows turn results in a terminal, and asks for approval there."""

import re
import sys

from agent.cli.connection import Connection
from agent.results import TurnResult

EXIT_CODES = {"done": 0, "needs_confirmation": 3, "needs_input": 3}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: str, end: str = "\n") -> None:
    """Control characters from a file or a model must not drive the terminal."""
    print(_CONTROL.sub("\ufffd", text), end=end, flush=True)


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
        return EXIT_CODES.get(result.status, 1)
    for step in result.steps:
        is_shown = step.output in streamed or step.output in result.answer_text
        if not is_shown and not (result.pending or result.changes):
            show(step.output.rstrip("\n"))
    for change in result.pending.changes if result.pending else []:
        show(f"{change.kind} {change.path}\n{change.diff}".rstrip())
    if result.answer_text not in streamed:
        show(result.answer_text)
    if result.pending and sys.stdin.isatty():
        try:
            approved = input("[y/N] ").strip().lower() in ("y", "yes", "是", "好")
        except EOFError:
            approved = False
        result = connection.confirm(result.pending.id, approve=approved)
        show(result.answer_text)
    elif result.pending:
        print("Nothing was changed: approval needs a terminal, or --yes.", file=sys.stderr)
    return EXIT_CODES.get(result.status, 1)
