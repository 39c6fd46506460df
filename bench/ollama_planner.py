"""The usual way to plan: few-shot, schema-bound JSON from a warm Ollama of the benchmark's own."""

import json
import os
import posixpath
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import ollama
from huggingface_hub import snapshot_download

from agent.models.store import WEIGHT_FILES
from agent.settings import Settings
from bench.everyday import FILES, Effect
from bench.scratch import free_port, serving
from executors.errors import SaysoError

QUANTIZATION = "q4_K_M"
CHATML = (
    "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n"
)

INSTRUCTIONS = (
    "Turn the user's spoken file command into one line of JSON. The words come from a speech "
    "recogniser and may be misheard; use the real names of existing files. "
    f"The existing files are: {', '.join(FILES)}."
)
# One example of each action, with names and wording that the measured commands do not use.
EXAMPLES = {
    "Make a file named packing dot txt.": {"action": "create_file", "path": "packing.txt"},
    "I need a new directory, music.": {"action": "create_folder", "path": "music"},
    "Add call the plumber to chores.txt.": {
        "action": "append_text", "path": "chores.txt", "text": "call the plumber"
    },
    "Rename intro.md to start.md.": {"action": "move_file", "path": "intro.md", "to": "start.md"},
    "Put scan.pdf in the tax folder.": {"action": "move_file", "path": "scan.pdf", "to": "tax/"},
    "Duplicate main.py as spare.py.": {"action": "copy_file", "path": "main.py", "to": "spare.py"},
    "Get rid of temp.log.": {"action": "delete_file", "path": "temp.log"},
    "New file hello.txt saying good morning.": {
        "action": "create_file", "path": "hello.txt", "text": "good morning"
    },
}  # fmt: skip
KINDS = {
    "create_file": "create",
    "create_folder": "create folder",
    "append_text": "edit",
    "move_file": "move",
    "copy_file": "copy",
    "delete_file": "delete",
}
SCHEMA = {
    "type": "object",
    "properties": {
        "action": {"enum": list(KINDS)},
        **{name: {"type": "string"} for name in ("path", "to", "text")},
    },
    "required": ["action", "path"],
}


class OllamaPlanner:
    def __init__(self, client: ollama.Client, model: str, threads: int) -> None:
        self._client, self._model, self._threads = client, model, threads
        self._prefix = [{"role": "system", "content": INSTRUCTIONS}]
        for said, reply in EXAMPLES.items():
            self._prefix += [
                {"role": "user", "content": said},
                {"role": "assistant", "content": json.dumps(reply, separators=(",", ":"))},
            ]

    def plan(self, text: str) -> list[Effect]:
        try:
            step = json.loads(self._reply(text, most_tokens=80))
        except json.JSONDecodeError:  # it ran into the token cap
            return []
        kind, path, to = KINDS[step["action"]], step["path"].rstrip("/"), step.get("to", "")
        if kind not in ("move", "copy"):
            return [Effect(kind, path, text=step.get("text", ""))]
        if not posixpath.splitext(to)[1]:
            to = posixpath.join(to, posixpath.basename(path))
        return [Effect(kind, to, source=path)]

    def keep_only_the_prefix(self) -> None:
        """Peers share this server, and the second would find the first one's words cached."""
        self._reply("?", most_tokens=1)

    def _reply(self, text: str, most_tokens: int) -> str:
        reply = self._client.chat(
            self._model,
            [*self._prefix, {"role": "user", "content": text}],
            format=SCHEMA,
            options={
                "temperature": 0,
                "num_predict": most_tokens,
                "num_thread": self._threads,
                "num_gpu": 0,
            },
            keep_alive=-1,
        )
        return str(reply.message.content)


@contextmanager
def ollama_planner(settings: Settings) -> Iterator[OllamaPlanner]:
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
        yield OllamaPlanner(client, model, settings.threads)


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
