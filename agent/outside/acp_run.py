"""One prompt to an Agent Client Protocol agent, through the official SDK."""

import asyncio
import json
import tempfile
import uuid
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, cast

import acp
import anyio
import psutil
from acp import schema

from agent.outside.background import first_cause
from executors.errors import SaysoError
from executors.running.processes import family_of
from executors.task import Option, Permission

START_WITHIN_SECONDS = 120
STOP_WITHIN_SECONDS = 3
KEPT_CHARACTERS = 4000
_MOST_MESSAGE_BYTES = 50_000_000


class AgentRun:
    """Its methods run on the background loop. `tell` takes the task's fields that have changed."""

    def __init__(self, tell: Callable[..., object]) -> None:
        self._tell = tell
        self._said = ""
        self._titles: dict[str, str] = {}
        self._stopping = asyncio.Event()
        self._asking = asyncio.Lock()
        self._answer: asyncio.Future[str | None] | None = None

    async def run(
        self, command: Sequence[str], environment: Mapping[str, str], folder: Path, request: str
    ) -> bool:
        """False if it was stopped."""
        with tempfile.TemporaryFile() as log:
            options = {"stderr": log.fileno(), "limit": _MOST_MESSAGE_BYTES}
            # It is offered no file or terminal service, so these two methods are all of the client.
            client = cast(acp.Client, self)
            spawning = acp.spawn_agent_process(
                client, *command, env=environment, cwd=folder, transport_kwargs=options
            )
            try:
                async with _shielded(spawning) as (connection, process):
                    try:
                        return await self._converse(connection, process, folder, request)
                    finally:
                        _kill_family(process.pid)
            except Exception as error:
                log.seek(max(0, log.seek(0, 2) - 1000))
                last = log.read().decode(errors="replace").strip().rpartition("\n")[2][-300:]
                raise SaysoError(f"{command[0]}: {first_cause(error)}. {last}".strip()) from error

    async def stop(self) -> None:
        self._stopping.set()
        await self.answer(None)

    async def answer(self, option_id: str | None) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_result(option_id)

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        if isinstance(update, schema.AgentMessageChunk):
            self._said = (self._said + getattr(update.content, "text", ""))[-KEPT_CHARACTERS:]
            self._tell(said=self._said)
        elif isinstance(update, schema.ToolCallStart | schema.ToolCallProgress) and update.title:
            self._titles[update.tool_call_id] = update.title[:300]
            self._tell(activity=update.title[:300])

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> acp.RequestPermissionResponse:
        """Only the user answers, one request at a time."""
        given = tool_call.model_dump(
            mode="json", include={"raw_input", "content", "locations"}, exclude_none=True
        )
        permission = Permission(
            id=uuid.uuid4().hex,
            title=tool_call.title or self._titles.get(tool_call.tool_call_id, "An unnamed step"),
            details=json.dumps(given, ensure_ascii=False, indent=1) if given else "",
            options=[Option(id=it.option_id, name=it.name, kind=it.kind) for it in options],
        )
        chosen = None
        async with self._asking:
            if not self._stopping.is_set():
                self._answer = asyncio.get_running_loop().create_future()
                self._tell(permission=permission)
                chosen = await self._answer
        if chosen is None:
            return acp.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        # This outcome means only that an option was selected, which may be a refusal.
        return acp.RequestPermissionResponse(
            outcome=schema.AllowedOutcome(outcome="selected", option_id=chosen)
        )

    async def _converse(
        self, connection: Any, process: asyncio.subprocess.Process, folder: Path, request: str
    ) -> bool:
        session_id = ""

        async def prompt() -> str:
            nonlocal session_id
            async with asyncio.timeout(START_WITHIN_SECONDS):
                await connection.initialize(protocol_version=acp.PROTOCOL_VERSION)
                session = await connection.new_session(cwd=str(folder), mcp_servers=[])
            session_id = session.session_id
            words = schema.TextContentBlock(type="text", text=request)
            return str((await connection.prompt(session_id=session_id, prompt=[words])).stop_reason)

        waits = working, ended, _ = [
            asyncio.create_task(it) for it in (prompt(), process.wait(), self._stopping.wait())
        ]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            if self._stopping.is_set():
                with suppress(Exception), anyio.move_on_after(STOP_WITHIN_SECONDS):
                    await connection.cancel(session_id=session_id)
                    await working
                return False
            if not working.done() or isinstance(working.exception(), ConnectionError):
                await asyncio.wait([ended], timeout=STOP_WITHIN_SECONDS)
                raise SaysoError(f"The agent quit with exit code {process.returncode}")
            if (reason := working.result()) not in ("end_turn", "cancelled"):
                raise SaysoError(f"The agent gave up before it had finished ({reason})")
            return reason == "end_turn"
        finally:
            for task in waits:
                task.cancel()


@asynccontextmanager
async def _shielded[T](context: AbstractAsyncContextManager[T]) -> AsyncIterator[T]:
    """AnyIO cancels every await of a cancelled task, even those with which the SDK cleans up."""
    stack = AsyncExitStack()
    try:
        with anyio.CancelScope(shield=True):
            entered = await stack.enter_async_context(context)
        yield entered
    finally:
        with anyio.move_on_after(STOP_WITHIN_SECONDS, shield=True):
            await stack.aclose()


def _kill_family(pid: int) -> None:
    """What it started could otherwise go on changing the copy after the changes were read."""
    for process in family_of(pid):
        with suppress(psutil.Error):
            process.kill()
