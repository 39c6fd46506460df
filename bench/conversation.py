"""`python -m bench conversation`: the hands-free socket, with audio at the pace of real speech."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import httpx

from agent.settings import Settings, load_settings
from bench import answering, interrupting
from bench.everyday import FILES
from bench.scratch import free_port, scratch_variables, serving

PARTS = {
    "answers": answering.first_audio,
    "documents": answering.from_documents,
    "pauses": answering.pauses,
    "barge-in": interrupting.barge_in,
    "echo": interrupting.echo,
}


class Server(NamedTuple):
    address: str
    settings: Settings
    pid: int


def run(options: Namespace) -> None:
    with own_server() as (address, settings, _):
        for name in options.parts:
            PARTS[name](address, settings, options)


@contextmanager
def own_server() -> Iterator[Server]:
    with scratch_variables(FILES) as variables:
        port = free_port()
        address = f"127.0.0.1:{port}"
        serve = [sys.executable, "-m", "agent", "serve", "--port", str(port), "--no-browser"]

        def is_ready() -> bool:
            return bool(httpx.get(f"http://{address}/api/health", trust_env=False).json()["ready"])

        with serving(serve, os.environ | variables, is_ready) as pid:
            yield Server(address, load_settings(variables), pid)
