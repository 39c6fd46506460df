"""The user's `mcpServers` file."""

import os
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from agent.settings import Settings
from executors.errors import Refused, SaysoError
from executors.text_files import decode

Expanded = Annotated[str, AfterValidator(os.path.expandvars)]


class ServerEntry(BaseModel, coerce_numbers_to_str=True):
    command: Expanded = ""
    args: list[Expanded] = []
    env: dict[str, Expanded] = {}
    cwd: Expanded | None = None
    url: Expanded = ""
    headers: dict[str, Expanded] = {}
    disabled: bool = False
    timeout: float = Field(default=60, gt=0, le=3600)
    trusted: list[str] = Field(default=[], alias="autoApprove")

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("a server needs either a command or a url")
        return self


class _Config(BaseModel):
    servers: dict[str, ServerEntry] = Field(alias="mcpServers")


def config_file(settings: Settings) -> Path:
    return settings.mcp_config or settings.home / "mcp.json"


def read_servers(settings: Settings) -> dict[str, ServerEntry]:
    if not (file := config_file(settings)).exists() and not settings.mcp_config:
        return {}
    if file.resolve().is_relative_to(settings.workspace):
        raise Refused(
            f"{file} is inside the workspace, where a command could change it. Move it out."
        )
    try:
        servers = _Config.model_validate_json(decode(file.read_bytes(), file.name).text).servers
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"{part}: " for part in problem["loc"])
        raise SaysoError(
            f"{file}: {place}{problem['msg'].removeprefix('Value error, ')}."
        ) from None
    return {name: entry for name, entry in servers.items() if not entry.disabled}
