"""A warm Ollama of the benchmark's own, on the weights that Sayso uses."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ollama
from huggingface_hub import snapshot_download

from agent.models.store import WEIGHT_FILES
from agent.settings import Settings
from bench.scratch import free_port, serving
from executors.errors import SaysoError

QUANTIZATION = "q4_K_M"
CHATML = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)


@dataclass
class Ollama:
    client: ollama.Client
    model: str
    threads: int

    def reply(self, messages: list[dict[str, str]], most_tokens: int, schema: Any = None) -> str:
        options = {
            "temperature": 0,
            "num_predict": most_tokens,
            "num_thread": self.threads,
            "num_gpu": 0,
        }
        reply = self.client.chat(
            self.model, messages, format=schema, options=options, keep_alive=-1
        )
        return str(reply.message.content)


@contextmanager
def own_ollama(settings: Settings) -> Iterator[Ollama]:
    if not (program := shutil.which("ollama")):
        raise SaysoError("The peers need the `ollama` program on PATH.")
    home, host = settings.models.parent / "bench-ollama", f"127.0.0.1:{free_port()}"
    home.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {
        "HOME": str(home),
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_HOST": host,
        "OLLAMA_NO_CLOUD": "1",
    }
    client = ollama.Client(host, trust_env=False)
    model = f"{re.sub(r'[^a-z0-9.]+', '-', Path(settings.local_model).name.lower())}:latest"
    with serving([program, "serve"], environment, lambda: client.list() is not None):
        if model not in [known.model for known in client.list().models]:
            _import(settings.local_model, [program, "create", model], environment)
        yield Ollama(client, model, settings.threads)


def _import(repository: str, create: list[str], environment: dict[str, str]) -> None:
    print(f"Importing {repository} into Ollama, once", file=sys.stderr)
    source = snapshot_download(repository, allow_patterns=list(WEIGHT_FILES))
    with tempfile.TemporaryDirectory() as folder:
        # Ollama refuses the hub cache's links, so it gets a copy.
        shutil.copytree(source, folder, dirs_exist_ok=True)
        Path(folder, "Modelfile").write_text(f'FROM .\nTEMPLATE """{CHATML}"""\n')
        ended = subprocess.run(
            [*create, "-q", QUANTIZATION], cwd=folder, env=environment, capture_output=True
        )
    if ended.returncode:
        raise SaysoError(f"Ollama could not import {repository}: {ended.stderr[-300:]!r}")
