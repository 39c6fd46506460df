import email
import json
import sys
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller

from bench.scratch import free_port

MAIL_SERVER = str(Path(__file__).with_name("mail_server.py"))


class Inbox(list):
    async def handle_DATA(self, _server, _session, envelope):
        self.append(email.message_from_bytes(envelope.content))
        return "250 OK"


@pytest.fixture
def inbox():
    controller = Controller(inbox := Inbox(), "127.0.0.1", inbox_port := free_port())
    inbox.port = inbox_port
    controller.start()
    yield inbox
    controller.stop()


@pytest.fixture
def calls(tmp_path):
    (file := tmp_path / "calls").touch()
    return file


@pytest.fixture
def set_up_tools(runtime, inbox, calls):
    def set_up(others=None, **more):
        env = {"SMTP_PORT": inbox.port, "CALLS": str(calls)}
        office = {"command": sys.executable, "args": [MAIL_SERVER], "env": env, **more}
        config = {"mcpServers": {"office": office, **(others or {})}}
        (runtime.settings.home / "mcp.json").write_text(json.dumps(config), "utf-8-sig")

    set_up()
    return set_up
