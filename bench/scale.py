"""`python -m bench scale`: simple commands amid many files, many past turns, or one large file."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from agent.results import TurnResult
from agent.runtime import Runtime
from agent.turn_request import TurnRequest
from bench import report
from bench.everyday import FILES
from bench.scratch import scratch_runtime
from bench.timing import interleaved

COMMANDS = [
    "create a file called ideas.txt",
    "add call the dentist to notes.txt",
    "rename draft.txt to final.txt",
    "read the shopping list",
]
PAST_TURNS = 10_000
SESSION = "bench"


def run(options: Namespace) -> None:
    many = {f"data/batch_{n // 100}/sample_{n}.dat": "" for n in range(100_000)}
    large = {
        "notes.txt": "".join(f"Reading {n}: all is well at the pump.\n" for n in range(1_300_000))
    }
    cases = {
        "Usual": {},
        "100,000 files": many,
        f"{PAST_TURNS:,} past turns": {},
        "notes.txt is 50 MB": large,
    }
    with ExitStack() as stack:
        runtimes: dict[str, Runtime] = {}
        for name, files in cases.items():
            engines = runtimes["Usual"].engines if runtimes else None
            runtimes[name] = stack.enter_context(scratch_runtime(FILES | files, engines))
        _fill_history(runtimes[f"{PAST_TURNS:,} past turns"])
        systems: dict[str, Callable[[str], TurnResult]] = {
            name: partial(_turn, it) for name, it in runtimes.items()
        }
        rows = []
        for command in COMMANDS:
            runs = interleaved(systems, [command] * options.runs, command)
            rows.append(
                {"Command": command}
                | {name: report.duration(it.median_ms) for name, it in runs.items()}
            )
        report.heading(
            "Simple commands at scale",
            runtimes["Usual"].settings,
            f"Medians of {options.runs} typed turns",
        )
        report.table(rows)


def _turn(runtime: Runtime, text: str) -> TurnResult:
    runtime.engines.tagger.get().tag("", {})  # or it would recall the same words from the last run
    return runtime.submit(TurnRequest(SESSION, text)).wait()


def _fill_history(runtime: Runtime) -> None:
    result = _turn(runtime, "read notes.txt")
    for number in range(PAST_TURNS):
        runtime.history.save(result.model_copy(update={"turn_id": str(number)}))
