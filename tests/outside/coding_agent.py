"""An ACP agent whose task says how it behaves."""

import asyncio
import os
import sys
from pathlib import Path

import acp
from acp import schema


class Agent:
    def on_connect(self, client):
        self.client, self.cancelled = client, asyncio.Event()

    async def initialize(self, protocol_version, **_):
        return acp.InitializeResponse(protocol_version=protocol_version)

    async def new_session(self, cwd, **_):
        self.folder = Path(cwd)
        return acp.NewSessionResponse(session_id="one")

    async def cancel(self, session_id, **_):
        self.cancelled.set()

    async def prompt(self, session_id, prompt, **_):
        task, seen = prompt[0].text, sorted(os.listdir(self.folder))
        words = schema.TextContentBlock(
            type="text",
            text=f"I see {seen} and {os.environ.get('AGENT_KEY')}, {os.environ.get('OTHER_KEY')}.",
        )
        await self.client.session_update(
            session_id,
            schema.AgentMessageChunk(session_update="agent_message_chunk", content=words),
        )
        await self.client.session_update(
            session_id,
            schema.ToolCallStart(
                session_update="tool_call", tool_call_id="1", title="Write the tests"
            ),
        )
        if "write" in task:
            (self.folder / "half.py").touch()
        if "crash" in task:
            print("out of credit", file=sys.stderr, flush=True)
            os._exit(3)
        if "slow" in task:
            await self.cancelled.wait()
            return acp.PromptResponse(stop_reason="cancelled")
        if "deaf" in task:
            await asyncio.sleep(600)
        options = [
            schema.PermissionOption(option_id=it, name=it, kind=f"{it}_once")
            for it in ("allow", "reject")
        ]
        call = schema.ToolCallUpdate(tool_call_id="1", raw_input={"path": "test_utils.py"})
        answer = await self.client.request_permission(
            session_id=session_id, tool_call=call, options=options
        )
        if getattr(answer.outcome, "option_id", "") == "allow":
            (self.folder / "test_utils.py").write_text("import utils\n")
            (self.folder / "utils.py").write_text("TESTED = True\n")
        return acp.PromptResponse(stop_reason="end_turn")


asyncio.run(acp.run_agent(Agent()))
