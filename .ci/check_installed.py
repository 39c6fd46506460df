"""Has the `sayso` beside this Python serve its page and do the main job with the default models."""

import ast
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

import agent

CHECKOUT = Path(__file__).resolve().parents[1]
# The helpers alone: the checkout itself could stand in for files that the wheel lacks.
sys.path.append(str(CHECKOUT / "tests"))

from serving import SAYSO, Server, environment  # noqa: E402
from speech import spoken  # noqa: E402


def check_page(url):
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page()
        page.goto(url, timeout=120_000)
        expect(page.get_by_test_id("stChatInput")).to_be_visible(timeout=120_000)
        expect(page.get_by_test_id("stException")).to_have_count(0)


def check_main_job(api, workspace):
    recording = spoken("Write a Fibonacci function and save it as utils dot py.")
    turn = api.post("turn/audio?session_id=s", content=recording).json()
    assert turn["status"] == "needs_confirmation" and not list(workspace.iterdir()), turn
    approval = {"session_id": "s", "id": turn["pending"]["id"], "approve": True}
    done = api.post("confirm", json=approval).json()
    assert [change["path"] for change in done["changes"]] == ["utils.py"], done
    code = (workspace / "utils.py").read_text()
    functions = [node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef)]
    assert any("fib" in function.name.lower() for function in functions), code
    print(f"Heard: {turn['user_text']}\n{code}")


assert Path(agent.__file__).is_relative_to(sys.prefix), "Sayso is not installed from a wheel"
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    command = [SAYSO, "serve", "--port", "0", "--no-browser"]
    with Server(command, folder, environment(folder)) as server:
        check_page(server.url)
        check_main_job(server.api, folder / "workspace")
        assert "Traceback" not in server.output, server.output
