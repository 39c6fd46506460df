"""The tools of all the user's MCP servers. A server starts when a turn first needs a tool."""

import threading
import time
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from agent.jobs import Job
from agent.knowledge.embedder import Embedder
from agent.knowledge.terms import terms
from agent.outside.background import Background
from agent.outside.mcp_config import config_file, read_servers
from agent.settings import Settings
from executors.errors import Cancelled, Refused, SaysoError, StepFailed
from executors.reach import Tool

if TYPE_CHECKING:
    from agent.outside.mcp_server import McpServer

RELATED_FROM = 0.2
# A server that does not start would otherwise hold up every other server's turns.
REST_SECONDS = 60
_WORTH_OF_A_SHARED_WORD = 0.15
# Of two tools that fit alike, the one that needs less leaves less to be made up.
_COST_OF_AN_ARGUMENT = 0.02


class Toolbox:
    def __init__(self, settings: Settings, background: Background) -> None:
        self._settings = settings
        self._background = background
        self._servers: dict[str, McpServer] = {}
        self._resting: dict[str, tuple[float, object, SaysoError]] = {}
        self._meanings: dict[str, NDArray[np.float32]] = {}
        self._lock = threading.Lock()

    @property
    def is_set_up(self) -> bool:
        return bool(self._settings.mcp_config) or config_file(self._settings).exists()

    def nearest(self, request: str, embedder: Embedder, job: Job) -> list[tuple[float, Tool]]:
        tools, failures = self.tools(job)
        wanted, words = embedder.meanings([request])[0], set(terms(request))

        def nearness(tool: Tool) -> float:
            name = f"{tool.server} {tool.name.replace('_', ' ')}"
            if (text := f"{name}. {tool.description[:400]}") not in self._meanings:
                self._meanings[text] = embedder.meanings([text])[0]
            shared = _WORTH_OF_A_SHARED_WORD * min(2, len(words.intersection(terms(name))))
            cost = _COST_OF_AN_ARGUMENT * len(tool.schema.get("required", []))
            return float(wanted @ self._meanings[text]) + shared - cost

        ranked = sorted(((nearness(tool), tool) for tool in tools), key=lambda it: -it[0])
        near = [(score, tool) for score, tool in ranked if score >= RELATED_FROM]
        if failures and not near:
            raise failures[0]
        return near

    def tools(self, job: Job) -> tuple[list[Tool], list[SaysoError]]:
        """Those of the servers that answer, and why the others do not."""
        if not (names := list(read_servers(self._settings))):
            file = config_file(self._settings)
            raise Refused(
                f"That needs a tool, and none is set up. MCP servers are listed in {file}.",
                f"这需要工具，但还没有设置任何工具。请在 {file} 里列出 MCP 服务。",
            )
        were_running, found, failures = set(self._servers), [], []
        for name in were_running.difference(names):
            self._drop(name)
        for name in names:  # so that they all start at once
            if not self._rests(name):
                self._server(name)
        for name in names:
            try:
                found += self._tools_of(name, job, tries=1 + (name in were_running))
            except Cancelled:
                raise
            except SaysoError as error:
                failures.append(error)
        return found, failures

    def call(self, tool: Tool, arguments: dict[str, Any], job: Job) -> str:
        try:
            return self._server(tool.server).call(tool, arguments, job)
        except SaysoError as error:
            if not isinstance(error, StepFailed):
                self._drop(tool.server)
            raise

    def _tools_of(self, name: str, job: Job, tries: int) -> list[Tool]:
        """A listing changes nothing, so one that a dead connection cost is made again."""
        if error := self._rests(name):
            raise error
        server = self._server(name)
        try:
            return server.tools(job)
        except Cancelled:
            raise
        except SaysoError as error:
            self._drop(name)
            if tries > 1:
                return self._tools_of(name, job, tries - 1)
            self._resting[name] = time.monotonic() + REST_SECONDS, server.entry, error
            raise

    def _rests(self, name: str) -> SaysoError | None:
        until, entry, error = self._resting.get(name, (0, None, None))
        return (
            error
            if time.monotonic() < until and entry == read_servers(self._settings).get(name)
            else None
        )

    def _server(self, name: str) -> McpServer:
        from agent.outside.mcp_server import McpServer

        if not (entry := read_servers(self._settings).get(name)):
            raise Refused(f"The server {name} is no longer listed.", f"服务 {name} 已不在列表里。")
        with self._lock:
            if name in self._servers and self._servers[name].entry != entry:
                self._drop(name)
            if name not in self._servers:
                self._servers[name] = McpServer(name, entry, self._background)
            return self._servers[name]

    def _drop(self, name: str) -> None:
        if server := self._servers.pop(name, None):
            server.close()
