"""`sayso transcribe`"""

import json
import sys
from argparse import Namespace

from agent.cli.connection import Connection, connect
from agent.cli.terminal import show, with_progress
from agent.results import Finished, Transcript
from executors.errors import SaysoError


def run(options: Namespace) -> int:
    """A file that fails is named, and the rest are still transcribed."""
    failed = False
    with connect() as connection:
        for name in options.files:
            try:
                transcript = _transcribe(name, connection)
            except (SaysoError, OSError) as error:
                print(f"sayso: {name}: {getattr(error, 'strerror', error)}", file=sys.stderr)
                failed = True
                continue
            if options.json:
                print(json.dumps({"file": name, **transcript.model_dump()}, ensure_ascii=False))
            else:
                show(f"{name}: " * (len(options.files) > 1) + transcript.text)
    return int(failed)


def _transcribe(name: str, connection: Connection) -> Transcript:
    with open(name, "rb") as audio:
        *_, event = with_progress(connection.transcribe(audio), connection)
    if not isinstance(event, Finished):
        raise SaysoError("The server stopped before the transcript was whole.")
    if event.result.status == "failed":
        raise SaysoError(event.result.answer_text)
    return Transcript(
        text=event.result.user_text, language=event.result.language, words=event.result.words
    )
