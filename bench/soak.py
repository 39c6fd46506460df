"""`python -m bench soak`: the server's memory over one long hands-free conversation."""

from argparse import Namespace
from collections import Counter
from contextlib import closing
from itertools import cycle, pairwise
from statistics import median
from typing import NamedTuple

import psutil

from bench import report
from bench.answering import ON_THE_MINUTES, QUESTIONS
from bench.caller import Caller, speech_in
from bench.conversation import own_server
from bench.everyday import COMMANDS
from bench.inputs import synthesised

PERIODS = 6
LISTENS_SECONDS = 4  # a longer reply is interrupted by the next request


class Sample(NamedTuple):
    minute: float
    megabytes: float
    threads: int
    is_answered: bool


def run(options: Namespace) -> None:
    rounds = zip(COMMANDS, cycle(QUESTIONS), cycle(ON_THE_MINUTES))
    script = [
        it for command, *rest in rounds for it in (command, "Yes.", "Undo that.", "Yes.", *rest)
    ]
    speech = {text: speech_in(synthesised(text)) for text in script}
    samples, statuses = [], Counter[str]()
    with (
        own_server() as server,
        closing(Caller(server.address, longest_seconds=60 * options.minutes + 120)) as caller,
    ):
        process = psutil.Process(server.pid)
        for text in cycle(script):
            if caller.now > 60 * options.minutes:
                break
            answered = caller.await_first("turn.result", caller.say(speech[text]), seconds=60)
            caller.wait(LISTENS_SECONDS)
            statuses.update(str(result.status) for result in caller.results())
            caller.events.clear()
            memory = process.memory_info().rss / 10**6
            samples.append(Sample(caller.now / 60, memory, process.num_threads(), bool(answered)))
    report.heading(
        f"{options.minutes} minutes on one socket",
        server.settings,
        "Commands, approvals, undoing, chat and questions on documents, spoken by Piper",
        ", ".join(f"{count} {status}" for status, count in statuses.most_common()),
    )
    bounds = [options.minutes * number / PERIODS for number in range(PERIODS + 1)]
    report.table(
        [
            {
                "Minutes": f"{start:g} to {end:g}",
                "Answered": report.share(it.is_answered for it in own),
                "Memory": f"{median(it.megabytes for it in own):,.0f} MB",
                "Threads": max(it.threads for it in own),
            }
            for start, end in pairwise(bounds)
            if (own := [it for it in samples if start < it.minute <= end])
        ]
    )
