"""Throwaway workspaces, runtimes and servers, so that no benchmark touches the user's own."""

import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx

from agent.engines import Engines
from agent.results import TurnResult
from agent.runtime import Runtime
from agent.settings import load_settings
from agent.turn_request import TurnRequest
from executors.errors import SaysoError

# The peers run on the CPU and offline, so Sayso does too.
ON_THIS_CPU = {
    "SAYSO_DEVICE": "cpu",
    "SAYSO_STT": "local",
    "SAYSO_LLM": "local",
    "SAYSO_TTS": "local",
}


@contextmanager
def scratch_variables(files: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """The SAYSO_* variables for a new workspace that holds `files`."""
    with tempfile.TemporaryDirectory(prefix="sayso-bench-") as folder:
        workspace, home = Path(folder, "workspace"), Path(folder, "home")
        for path, text in files.items():
            (workspace / path).parent.mkdir(parents=True, exist_ok=True)
            (workspace / path).write_text(text, encoding="utf-8")
        yield ON_THIS_CPU | {"SAYSO_WORKSPACE": str(workspace), "SAYSO_HOME": str(home)}


@contextmanager
def scratch_runtime(files: Mapping[str, str], engines: Engines | None = None) -> Iterator[Runtime]:
    with (
        scratch_variables(files) as variables,
        closing(Runtime(load_settings(variables), engines)) as runtime,
    ):
        yield runtime


def load_models(runtime: Runtime) -> None:
    for engine in runtime.engines.all:
        engine.get()


def first_turn(runtime: Runtime, **request: Any) -> TurnResult:
    """In a session of its own, so that no turn answers or amends an earlier one."""
    return runtime.submit(TurnRequest(uuid.uuid4().hex, **request)).wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving(
    command: Sequence[str], environment: Mapping[str, str], is_ready: Callable[[], bool]
) -> Iterator[int]:
    """Runs a server, and gives its process id once it is ready."""
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            while not _answers(is_ready):
                if process.poll() is not None:
                    log.seek(0)
                    raise SaysoError(f"`{' '.join(command)}` stopped:\n{log.read()[-2000:]}")
                time.sleep(0.05)
            yield process.pid
        finally:
            process.terminate()


def _answers(is_ready: Callable[[], bool]) -> bool:
    with suppress(httpx.TransportError, ConnectionError):
        return is_ready()
    return False
