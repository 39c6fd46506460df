"""The usual way to plan: few-shot, schema-bound JSON from a warm Ollama."""

import json
import posixpath

from bench.everyday import FILES, Effect
from bench.ollama_server import Ollama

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
    def __init__(self, server: Ollama) -> None:
        self._server = server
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
        messages = [*self._prefix, {"role": "user", "content": text}]
        return self._server.reply(messages, most_tokens, SCHEMA)
