"""One MCP server's connection, through the official SDK."""

import json
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from agent.jobs import Job
from agent.outside.background import Background, first_cause
from agent.outside.mcp_config import ServerEntry
from agent.surrogates import without_surrogates
from executors.errors import Cancelled, Phrase, SaysoError, StepFailed
from executors.reach import Tool

MOST_TOOLS = 2000
MOST_RESULT_CHARACTERS = 2_000_000
_POLL_SECONDS = 0.05


class McpServer:
    def __init__(self, name: str, entry: ServerEntry, background: Background) -> None:
        self.name, self.entry = name, entry
        self._background = background
        self._client: Future[Client] = Future()
        self._holding = background.start(self._hold)
        self._began = time.monotonic()

    def tools(self, job: Job) -> list[Tool]:
        """Listed afresh, which also shows that the server is still alive."""
        client = self._awaited(self._client, job, self._began)

        async def list_all() -> list[Tool]:
            found: list[Tool] = []
            page = await client.list_tools(cache_mode="bypass")
            while True:
                found += (
                    Tool(
                        self.name,
                        it.name,
                        it.description or "",
                        it.input_schema,
                        it.name in self.entry.trusted,
                    )
                    for it in page.tools
                )
                if not page.next_cursor or len(found) >= MOST_TOOLS:
                    return found
                page = await client.list_tools(cursor=page.next_cursor, cache_mode="bypass")

        return self._run(list_all, job)

    def call(self, tool: Tool, arguments: dict[str, Any], job: Job) -> str:
        client = self._awaited(self._client, job, self._began)
        try:
            result = self._run(lambda: client.call_tool(tool.name, arguments), job)
        except SaysoError as error:
            cause = (
                Phrase("I stopped waiting.", "我不再等待了。")
                if isinstance(error, Cancelled)
                else error.phrase
            )
            raise SaysoError(
                f"{cause.en} I can't tell whether {tool.name} took effect, so I won't retry.",
                f"{cause.zh} 我无法确定 {tool.name} 是否已经生效，所以不会自动重试。",
            ) from error
        parts = [
            getattr(it, "text", None)
            or getattr(getattr(it, "resource", None), "text", f"[{it.type}]")
            for it in result.content
        ]
        if not parts and result.structured_content:
            parts = [json.dumps(result.structured_content, ensure_ascii=False, indent=2)]
        text = without_surrogates("\n".join(parts)[:MOST_RESULT_CHARACTERS])
        if result.is_error:
            raise StepFailed(
                Phrase(f"{tool.name} failed: {text[:200]}", f"{tool.name} 失败了：{text[:200]}"),
                text,
            )
        return text

    def close(self) -> None:
        self._holding.cancel()

    async def _hold(self) -> None:
        entry = self.entry
        try:
            async with AsyncExitStack() as stack:
                target: Any
                if entry.url:
                    http = httpx2.AsyncClient(headers=entry.headers, timeout=entry.timeout + 1)
                    target = streamable_http_client(
                        entry.url, http_client=await stack.enter_async_context(http)
                    )
                else:
                    # The SDK passes on PATH, HOME and the like, and none of Sayso's keys.
                    target = StdioServerParameters(
                        command=entry.command, args=entry.args, env=entry.env, cwd=entry.cwd
                    )
                self._client.set_result(await stack.enter_async_context(Client(target)))
                await anyio.sleep_forever()
        except Exception as error:
            if not self._client.done():
                self._client.set_exception(error)

    def _run[T](self, work: Callable[[], Awaitable[T]], job: Job) -> T:
        future = self._background.start(work)
        try:
            return self._awaited(future, job, time.monotonic())
        finally:
            future.cancel()

    def _awaited[T](self, future: Future[T], job: Job, since: float) -> T:
        while not wait([future], _POLL_SECONDS).done:
            job.stop_if_cancelled()
            if time.monotonic() - since > (seconds := self.entry.timeout):
                raise SaysoError(
                    f"The server {self.name} did not answer within {seconds:g} s.",
                    f"服务 {self.name} 在 {seconds:g} 秒内没有回应。",
                )
        try:
            return future.result()
        except Exception as error:
            cause = first_cause(error).replace(self.entry.url or "\0", "its address")
            raise SaysoError(
                f"The server {self.name} failed ({cause}).", f"服务 {self.name} 出错了（{cause}）。"
            ) from error
