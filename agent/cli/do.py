"""`sayso do`"""

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext

from agent.cli.connection import connect
from agent.cli.terminal import conclude, show, with_progress
from agent.results import Event, Finished, Heard, OutputGrew, TurnResult
from agent.surrogates import without_surrogates
from executors.errors import SaysoError

# Code is not streamed, since the diff shows it.
STREAMED_INTENTS = ("general_chat", "summarize_text")


def run(options: Namespace) -> int:
    text = without_surrogates(" ".join(options.text)).strip()
    if bool(text) == bool(options.audio):
        raise SaysoError("Give either the command's words or --audio FILE.")
    with (
        open(options.audio, "rb") if options.audio else nullcontext() as audio,
        connect() as connection,
    ):
        events = connection.turn(
            text,
            audio,
            plan_only=options.plan_only,
            confirm=not options.yes,
            summarize=options.summarize,
        )
        try:
            result, streamed = _follow(with_progress(events, connection), options)
        except KeyboardInterrupt:
            connection.interrupt()  # a server would carry on, and with --yes commit
            raise
        if options.plan_only and not options.json:
            for step in result.steps:
                show(f"{step.intent} {json.dumps(step.parameters, ensure_ascii=False)}")
        return conclude(result, connection, as_json=options.json, streamed=streamed)


def _follow(events: Iterator[Event], options: Namespace) -> tuple[TurnResult, str]:
    """The turn's result, and the text that was printed on the way."""
    result, streamed = TurnResult(turn_id="", session_id=""), ""
    for event in events:
        result = result.apply(event)
        match event:
            case _ if options.json:
                pass
            case Heard(text=text) if options.audio and text and not options.summarize:
                show(f"Heard: {text}")
            case OutputGrew(index=index) if result.steps[index].intent in STREAMED_INTENTS:
                starts_anew = streamed and not event.kept
                piece = f"\n{event.text}" if starts_anew else event.text
                streamed += piece
                show(piece, end="")
            case Finished() if streamed:
                print()
    return result, streamed
