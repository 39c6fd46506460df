"""A real server in its own process, and Chromium with a microphone that plays a recording."""

import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.tab import COMMAND, Tab
from tests.conftest import MODELS
from tests.outside.test_tasks import AGENT
from tests.speech import spoken

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Generous, because the first run downloads and converts the models.
READY_WITHIN_SECONDS = 1200
STEP_WITHIN_MS = 90_000
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@dataclass
class Server:
    url: str
    workspace: Path


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    settings = {
        "SAYSO_WORKSPACE": str(folder / "workspace"),
        "SAYSO_HOME": str(folder / "home"),
        "SAYSO_MODELS": str(MODELS),
        "SAYSO_STT": "local",
        "SAYSO_LLM": "local",
        "SAYSO_LOCAL_MODEL": SMALL_MODEL,
        "SAYSO_AGENT": AGENT,
        "SAYSO_THREADS": "1",  # leaves a core to Chromium
    }
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SAYSO_")}
    log = folder / "log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "agent", "serve", "--port", "0", "--no-browser"],
            cwd=Path(__file__).parents[2],
            env=inherited | settings,
            stdout=output,
            stderr=output,
        )
    try:
        yield Server(_url_once_ready(process, log), folder / "workspace")
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in log.read_text()


def _url_once_ready(process, log):
    deadline = time.monotonic() + READY_WITHIN_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if "could not be loaded" in (said := log.read_text()):
            break
        if at := re.search(r"Sayso is at (\S+)\n", said):
            health = httpx.get(f"{at[1]}/api/health", timeout=60, trust_env=False)
            if health.json()["ready"]:
                return at[1]
        time.sleep(0.3)
    pytest.fail(f"The server did not get ready:\n{log.read_text()}")


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    recording = tmp_path_factory.mktemp("microphone") / "command.wav"
    recording.write_bytes(spoken(COMMAND))
    microphone = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={recording}%noloop",
    ]
    # Without one on PATH, Playwright uses its own, or says how to install that.
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    expect.set_options(timeout=STEP_WITHIN_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM + microphone)


@pytest.fixture
def open_tab(server, browser):
    """Opens the page on an empty workspace, and checks that it talks to its own server alone."""
    for entry in server.workspace.iterdir():
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    contexts, addresses = [], []

    def open_tab(permissions=("microphone",), width=1280):
        context = browser.new_context(
            permissions=list(permissions), viewport={"width": width, "height": 800}
        )
        contexts.append(context)
        context.set_default_timeout(STEP_WITHIN_MS)
        context.on("request", lambda request: addresses.append(request.url))
        page = context.new_page()
        page.on("websocket", lambda socket: addresses.append(socket.url))
        page.goto(server.url)
        return Tab(page)

    yield open_tab
    for context in contexts:
        context.close()
    asked = (urlsplit(address.removeprefix("blob:")) for address in addresses)
    hosts = {address.netloc for address in asked if address.scheme != "data"}
    assert hosts == {urlsplit(server.url).netloc}
