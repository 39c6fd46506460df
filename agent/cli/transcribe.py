"""`sayso transcribe`"""

import json
import sys
from argparse import Namespace

from agent.cli.connection import connect
from agent.cli.terminal import show
from executors.errors import SaysoError


def run(options: Namespace) -> int:
    """A file that fails is named, and the rest are still transcribed."""
    failed = False
    with connect() as connection:
        for name in options.files:
            try:
                with open(name, "rb") as audio:
                    transcript = connection.transcribe(audio)
            except (SaysoError, OSError) as error:
                print(f"sayso: {name}: {getattr(error, 'strerror', error)}", file=sys.stderr)
                failed = True
                continue
            if options.json:
                print(json.dumps({"file": name, **transcript.model_dump()}, ensure_ascii=False))
            else:
                show(f"{name}: " * (len(options.files) > 1) + transcript.text)
    return int(failed)
