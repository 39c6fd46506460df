"""`python -m bench page`: from Enter to the painted card, beside the same turn through the API."""

import shutil
import time
from argparse import Namespace
from itertools import count

import httpx
from playwright.sync_api import Page, sync_playwright

from agent.jobs import ms_since
from bench import report
from bench.conversation import own_server
from bench.timing import SETTLING_SECONDS

QUIET = [
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Timed inside the page. Two frames on, the first one that holds the words has been painted.
_WATCH = """words => { window.took = new Promise(done => {
  document.addEventListener("keydown", ({ timeStamp }) => {
    const look = () => document.querySelector(".st-key-card-result")?.textContent.includes(words)
      ? requestAnimationFrame(() => done(performance.now() - timeStamp))
      : requestAnimationFrame(look);
    look();
  }, { once: true, capture: true });
}) }"""


def run(options: Namespace) -> None:
    numbers = count()
    with (
        own_server() as (address, settings, _),
        sync_playwright() as playwright,
        httpx.Client(trust_env=False) as api,
    ):
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET
        ).new_page()
        page.goto(f"http://{address}")
        through_page, through_api = [], []
        for _ in range(options.runs + 2):
            through_page.append(_typed(page, f"idea{next(numbers)}.txt"))
            time.sleep(SETTLING_SECONDS)
            body, started = (
                {"session_id": "api", "text": _command(f"idea{next(numbers)}.txt")},
                time.perf_counter(),
            )
            api.post(f"http://{address}/api/turn", json=body).raise_for_status()
            through_api.append(ms_since(started))
    report.heading("A typed command, to its proposed change", settings, f"{options.runs} runs")
    ways = {"Page": through_page, "API": through_api}
    report.table([{"Through": name, **report.spread(ms[2:])} for name, ms in ways.items()])


def _command(name: str) -> str:
    return f"create a file called {name}"


def _typed(page: Page, name: str) -> float:
    box = page.get_by_placeholder("or type a command")
    box.fill(_command(name))
    time.sleep(4 * SETTLING_SECONDS)
    page.evaluate(_WATCH, f"Create {name}?")
    box.press("Enter")
    return float(page.evaluate("window.took"))
