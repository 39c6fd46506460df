"""Plans, and what a session remembers so that "it" and "that" mean something."""

from typing import Any, Literal

from pydantic import BaseModel

IT = "$it"
"""As a path, the file last acted on; as a folder, the folder last acted on."""
THEM = "$them"
"""As a path, all the files of the last command."""


class Step(BaseModel):
    intent: str
    parameters: dict[str, Any] = {}
    status: Literal["planned", "running", "staged", "done", "failed", "cancelled"] = "planned"
    output: str = ""
    syntax: str = "text"
    """How to show the output: `text`, `prose` (a model's words), or a programming language."""

    def having(self, **parameters: Any) -> Step:
        return Step(intent=self.intent, parameters=self.parameters | parameters)


class Memory(BaseModel):
    paths: list[str] = []
    folder: str = ""
    output: str = ""
    output_name: str = ""
    """A fitting file name, should the output be saved without one."""
    output_is_latest: bool = False
    failure: str = ""
    """The end of what the last run printed, if it failed."""
