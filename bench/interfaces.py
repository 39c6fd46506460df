"""`python -m bench interfaces`: each feature through the page, the API and the command line."""

import os
import subprocess
import sys
import time
import uuid
from argparse import Namespace
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import httpx
import psutil

from agent.jobs import ms_since
from agent.results import TurnResult
from agent.settings import load_settings
from bench import report
from bench.everyday import FILES
from bench.inputs import synthesised
from bench.page import open_tab
from bench.scratch import free_port, scratch_variables, serving
from bench.timing import interleaved
from executors.errors import SaysoError

SAYSO = [sys.executable, "-m", "agent"]
LOGS = {f"logs/day_{day}.log": f"Day {day}: all is well.\n" * 200 for day in range(2000)}
TYPED = {
    "Create a file": "create a file called ideas.txt",
    "Read a file": "read notes.txt",
    f"Search {len(LOGS):,} files": "search my files for the word boiler",
    f"Move {len(LOGS):,} files": "move the logs folder into the archive folder",
    "Answer from documents": "why was the launch moved?",
    "Chat": "what is the capital of Australia?",
    "Summarize a paragraph": "summarize meeting_minutes.md",
    "Write a function": "write a python function that reverses a string and save it as reverse.py",
}
SPOKEN = "Make a new folder called projects."

Command = str | Path
"""Typed words, or a recording."""
Way = Callable[[Command], tuple[float, str]]
"""Gives the milliseconds that the user waited, and how the turn ended."""


def run(options: Namespace) -> None:
    with scratch_variables(FILES | LOGS) as variables:
        settings, port = load_settings(variables), free_port()
        environment = os.environ | variables
        # The command line finds a server through SAYSO_HOME, so with another home it is alone.
        alone = environment | {"SAYSO_HOME": f"{settings.home}-alone"}
        recording = settings.workspace.with_name("command.wav")
        recording.write_bytes(synthesised(SPOKEN))
        commands: dict[str, Command] = {**TYPED, "Create a folder, spoken": recording}
        if (pulled := _sayso(environment, "models", "pull")).returncode:
            raise SaysoError(pulled.stderr)
        helps = interleaved(
            {"help": partial(_sayso, environment)}, ["--help"] * options.runs, "--help"
        )
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}/api/", timeout=None, trust_env=False
        ) as client:
            if settings.token:
                client.headers["Authorization"] = f"Bearer {settings.token.get_secret_value()}"
            serve = [*SAYSO, "serve", "--port", str(port), "--no-browser"]
            started = time.perf_counter()
            with serving(serve, environment, partial(_is_ready, client)) as pid:
                figures = {
                    "`sayso --help`": report.duration(helps["help"].median_ms),
                    "Start-up to `ready`, once": report.duration(ms_since(started)),
                    "Server's resident memory when ready": _memory(pid),
                }
                with open_tab(f"http://127.0.0.1:{port}") as tab:
                    ways: dict[str, Way] = {
                        "API": partial(_timed, partial(_through_api, client)),
                        "Page": tab.turn,
                        "`sayso do`": partial(_timed, partial(_through_cli, environment)),
                        "`sayso do`, no server": partial(_timed, partial(_through_cli, alone)),
                    }
                    rows = [
                        {"Command": title, **_compared(ways, command, options.runs)}
                        for title, command in commands.items()
                    ]
                figures["After speech, planning, code, summary and chat"] = _memory(pid)
    facts = [
        f"Whisper {settings.whisper_model} and {settings.local_model}, already converted",
        f"Medians of {options.runs} runs, to the answer or the proposed change",
    ]
    if find_spec("torch"):
        facts.append(
            "torch is installed, and CTranslate2 may import it: a plain install is lighter"
        )
    report.heading("Interfaces", settings, *facts)
    report.table(rows)
    report.table([{"Measure": name, "Result": figure} for name, figure in figures.items()])


def _compared(ways: Mapping[str, Way], command: Command, times: int) -> dict[str, str]:
    runs = interleaved(ways, [command] * times, command)
    medians = {way: median(ms for ms, _ in own.outputs) for way, own in runs.items()}
    statuses = {status for own in runs.values() for _, status in own.outputs}
    return {way: report.duration(ms) for way, ms in medians.items()} | {
        "The page adds": report.duration(medians["Page"] - medians["API"]),
        "Status": ", ".join(sorted(statuses)),
    }


def _timed(turn: Callable[[Command], TurnResult], command: Command) -> tuple[float, str]:
    started = time.perf_counter()
    result = turn(command)
    return ms_since(started), f"{result.status} ({' '.join(it.intent for it in result.steps)})"


def _sayso(environment: Mapping[str, str], *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*SAYSO, *arguments], env=environment, input="", capture_output=True, encoding="utf-8"
    )


def _is_ready(client: httpx.Client) -> bool:
    health = client.get("health").json()
    if not health["ok"]:
        raise SaysoError(f"The server's models did not load: {health['models']}")
    return bool(health["ready"])


def _through_api(client: httpx.Client, command: Command) -> TurnResult:
    session = {"session_id": uuid.uuid4().hex}
    if isinstance(command, Path):
        reply = client.post("turn/audio", params=session, content=command.read_bytes())
    else:
        reply = client.post("turn", json=session | {"text": command})
    return TurnResult.model_validate_json(reply.raise_for_status().content)


def _through_cli(environment: Mapping[str, str], command: Command) -> TurnResult:
    given = ["--audio", str(command)] if isinstance(command, Path) else [command]
    ended = _sayso(environment, "do", "--json", *given)
    if not ended.stdout:
        raise SaysoError(f"`sayso do` gave no result: {ended.stderr}")
    return TurnResult.model_validate_json(ended.stdout)


def _memory(pid: int) -> str:
    server = psutil.Process(pid)
    resident = sum(own.memory_info().rss for own in (server, *server.children(recursive=True)))
    return f"{resident / 1e6:,.0f} MB"
