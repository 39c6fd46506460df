"""`sayso do`"""

import json
import sys
from argparse import Namespace
from contextlib import nullcontext

from agent.cli.connection import connect
from agent.cli.terminal import conclude, show
from agent.results import Finished, Heard, OutputGrew, Progressed, TurnResult
from executors.errors import SaysoError


def run(options: Namespace) -> int:
    if bool(options.text) == bool(options.audio):
        raise SaysoError("Give either the command's words or --audio FILE.")
    choices = {
        "plan_only": options.plan_only,
        "confirm": not options.yes,
        "summarize": options.summarize,
    }
    result, streamed = TurnResult(turn_id="", session_id=""), ""
    with (
        open(options.audio, "rb") if options.audio else nullcontext() as audio,
        connect() as connection,
    ):
        for event in connection.turn(" ".join(options.text), audio, **choices):
            result = result.apply(event)
            match event:
                case _ if options.json:
                    pass
                case Progressed(message=message) if message.startswith("Transcribing"):
                    print(message, file=sys.stderr)
                case Heard(text=text) if audio and text and not options.summarize:
                    show(f"Heard: {text}")
                # Code is not streamed, since the diff shows it.
                case OutputGrew(index=index) if result.steps[index].intent in (
                    "general_chat",
                    "summarize_text",
                ):
                    streamed += event.text
                    show(event.text, end="")
                case Finished() if streamed:
                    print()
        if options.plan_only and not options.json:
            for step in result.steps:
                show(f"{step.intent} {json.dumps(step.parameters, ensure_ascii=False)}")
        return conclude(result, connection, as_json=options.json, streamed=streamed)
