"""`sayso undo`"""

from argparse import Namespace

from agent.cli.connection import connect
from agent.cli.terminal import conclude


def run(options: Namespace) -> int:
    with connect() as connection:
        result = connection.undo(redo=options.redo)
        return conclude(result, connection, as_json=options.json, approve=options.yes)
