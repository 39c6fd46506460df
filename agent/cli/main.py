"""The `sayso` command. Each subcommand's module loads only when it runs, which keeps help quick."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

from agent.turn_end import DETECTORS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.startswith("argument COMMAND"):
            message += '\nFor a request, use `do "list my files"`; for a folder, `serve FOLDER`.'
        super().error(message)


def parser() -> argparse.ArgumentParser:
    cli = _Parser(
        prog="sayso", description="Say what you want done with your files. Bare `sayso` serves."
    )
    cli.add_argument("--version", action="store_true", help="print the version")
    commands = cli.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, *, has_result: bool = True) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=summary, description=summary)
        if has_result:
            own.add_argument("--json", action="store_true", help="print the result as JSON")
        return own

    serve = command("serve", "open the page and the API", has_result=False)
    serve.add_argument("workspace", nargs="?", metavar="WORKSPACE", help="the folder to work in")
    serve.add_argument("--host", default="127.0.0.1", help="any other address needs SAYSO_TOKEN")
    serve.add_argument("--port", type=int, help="default: the first free one from 8501")
    serve.add_argument("--no-browser", action="store_true", help="do not open a browser")

    do = command("do", "run one typed or recorded command")
    do.add_argument("text", nargs="*", metavar="TEXT")
    do.add_argument("--audio", metavar="FILE", help="a recording of the command")
    do.add_argument("--yes", action="store_true", help="do not ask, unless Sayso is unsure")
    do.add_argument("--plan-only", action="store_true", help="show the plan and run nothing")
    do.add_argument("--summarize", action="store_true", help="summarize the input, not obey it")

    transcribe = command("transcribe", "print what recordings say")
    transcribe.add_argument("files", nargs="+", metavar="FILE")

    undo = command("undo", "take back the last change")
    undo.add_argument("--redo", action="store_true", help="take back the last undo instead")
    undo.add_argument("--yes", action="store_true", help="do not ask if another session made it")
    undo.add_argument(
        "--clear", action="store_true", help="with --yes, drop every copy kept for undo"
    )

    history = command("history", "list past turns")
    history.add_argument("--search", default="", metavar="WORDS")
    history.add_argument("--session", metavar="ID")
    history.add_argument(
        "--limit", type=int, default=20, metavar="N", help="default 20; -1 for all"
    )

    kb = command("kb", "add documents to the knowledge base, list or remove them, or ask them")
    kb.add_argument("action", choices=["add", "remove", "list", "ask"])
    kb.add_argument("words", nargs="*", default=[], metavar="PATH|QUESTION")

    tickets = command("tickets", "list and resolve the tickets that were filed for a person")
    actions = ["list", "show", "resolve", "resend", "publish", "delete"]
    tickets.add_argument("action", nargs="?", choices=actions, default="list")
    tickets.add_argument("number", nargs="?", type=int, metavar="NUMBER")
    tickets.add_argument("--answer", default="", metavar="TEXT", help="to resolve it with")
    tickets.add_argument("--question", default="", metavar="TEXT", help="to publish it under")
    tickets.add_argument("--open", action="store_true", help="list only the open ones")

    turns = command("turns", "measure turn detectors on labelled recordings")
    turns.add_argument(
        "action",
        choices=["eval", "rescore", "smoke"],
        help="run and score; score the stored timelines again; check repeatability and causality",
    )
    turns.add_argument(
        "points", metavar="POINTS", help="CSV: file, decision_ms, may_reply, channel"
    )
    turns.add_argument("--out", metavar="DIR", help="the folder for the results")
    turns.add_argument("--detector", action="append", choices=DETECTORS, help="may be repeated")
    turns.add_argument("--condition", action="append", choices=["both", "user-only"])
    turns.add_argument(
        "--timeline", action="append", default=[], metavar="FILE", help="import scores"
    )
    turns.add_argument("--window", action="store_true", help="a diagnostic: reset for each point")
    turns.add_argument("--seed", type=lambda text: abs(int(text)), default=0, metavar="N")

    models = command("models", "download and convert the selected models")
    models.add_argument("action", choices=["pull"])

    command("doctor", "check the models, disk, workspace and selected backends")
    return cli


def main(arguments: Sequence[str] | None = None) -> int:
    given = list(sys.argv[1:] if arguments is None else arguments)
    if given[:1] == ["help"]:
        given = [*given[1:2], "--help"]
    if not given or (given[0].startswith("-") and given[0] not in ("-h", "--help", "--version")):
        given.insert(0, "serve")
    options = parser().parse_args(given)
    if options.version:
        from importlib.metadata import version

        print(f"sayso {version('sayso')}")
        return 0

    from agent.logs import log_to_terminal
    from executors.errors import SaysoError

    log_to_terminal()
    try:
        return int(importlib.import_module(f"agent.cli.{options.command}").run(options))
    except (SaysoError, OSError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}"
        print(f"sayso: {cause}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
