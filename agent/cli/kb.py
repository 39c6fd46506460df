"""`sayso kb`. It works on the index itself, which a running server shares."""

import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from agent.cli.terminal import show, show_sources
from agent.knowledge.library import Library
from agent.runtime import Runtime
from agent.settings import load_settings
from agent.turn_request import TurnRequest
from executors.errors import SaysoError

_PROGRESS_SECONDS = 2


def run(options: Namespace) -> int:
    if bool(options.words) == (options.action == "list"):
        raise SaysoError("Say `kb add PATH…`, `kb remove PATH…`, `kb ask QUESTION` or `kb list`.")
    with closing(Runtime(load_settings())) as runtime:
        library = runtime.library
        if options.action == "ask":
            return _ask(runtime, " ".join(options.words), as_json=options.json)
        refused = {}
        for path in options.words:
            try:
                (library.added.add if options.action == "add" else library.added.remove)(Path(path))
            except SaysoError as error:
                refused[path] = str(error)
        catch_up(library, for_vectors=options.action == "add")
        status = library.status()
    status.problems |= refused
    if options.json:
        print(status.model_dump_json())
    else:
        for place in status.places if options.action == "list" else []:
            show(place)
        show(f"Files: {status.files:,}. Passages: {status.passages:,}.")
        for path, problem in status.problems.items():
            show(problem if path in refused else f"{path}: {problem}")
    named = {str(Path(path).resolve()) for path in options.words}
    return int(bool(refused or status.failure or named & status.problems.keys()))


def catch_up(library: Library, *, for_vectors: bool) -> None:
    indexer = library.indexer
    round_number = indexer.refresh()
    while not indexer.wait(round_number, _PROGRESS_SECONDS, for_vectors=for_vectors):
        print(repr(indexer.message or "Waiting for the indexer")[1:-1], file=sys.stderr)


def _ask(runtime: Runtime, question: str, *, as_json: bool) -> int:
    catch_up(runtime.library, for_vectors=False)
    result = runtime.submit(TurnRequest("kb", question, documents_only=True)).wait()
    if as_json:
        print(result.model_dump_json())
    else:
        show(result.answer_text)
        show_sources(result)
    return int(result.status != "done")
