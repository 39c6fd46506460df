"""`sayso undo`"""

import json
from argparse import Namespace
from contextlib import closing

from agent.cli.connection import connect
from agent.cli.terminal import conclude
from agent.settings import load_settings
from executors.errors import SaysoError


def run(options: Namespace) -> int:
    if options.clear:
        return _clear(options)
    with connect() as connection:
        result = connection.undo(redo=options.redo)
        return conclude(result, connection, as_json=options.json, approve=options.yes)


def _clear(options: Namespace) -> int:
    from agent.runtime import Runtime

    if not options.yes:
        raise SaysoError("No earlier edit or deletion could be undone after that. Add --yes.")
    with closing(Runtime(load_settings())) as runtime:
        freed = runtime.journal.drop_all_copies()
    print(json.dumps({"freed_bytes": freed}) if options.json else f"Freed {freed / 1e6:,.1f} MB.")
    return 0
