"""`sayso history`"""

import time
from argparse import Namespace
from contextlib import closing

from agent.cli.terminal import show
from agent.places import history_file
from agent.settings import load_settings
from agent.store.history import History


def run(options: Namespace) -> int:
    wanted = options.session, options.search, options.limit
    with closing(History(history_file(load_settings()))) as history:
        if options.json:
            print(history.export(*wanted))
            return 0
        turns = history.turns(*wanted)
    for turn in reversed(turns):
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(turn.created))
        said, answer = (
            " ".join(text[:100].split())
            for text in (turn.result.user_text, turn.result.answer_text)
        )
        show(f"{when}  {said}\n{'':18}{turn.result.status}: {answer}")
    if not turns:
        show("No turns found.")
    return 0
