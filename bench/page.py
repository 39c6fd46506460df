"""The page in Chromium, timed from Enter to the painted card."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from bench.timing import SETTLING_SECONDS

QUIET = [
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# A frame after the one that first holds the result, that one has been painted.
_WATCH = """() => { window.took = new Promise(done => {
  const status = () => document.querySelector(".st-key-card-result .badge")?.textContent;
  document.addEventListener("keydown", ({ timeStamp }) => {
    const look = () => status() && status() !== "Working"
      ? requestAnimationFrame(() => done([performance.now() - timeStamp, status()]))
      : requestAnimationFrame(look);
    look();
  }, { once: true, capture: true });
}) }"""


class Tab:
    def __init__(self, page: Page) -> None:
        self._page = page

    def turn(self, command: str | Path) -> tuple[float, str]:
        """Types words or uploads a recording, in a new session: the milliseconds and the status."""
        page = self._page
        page.get_by_role("button", name="New session").click()
        expect(page.locator(".welcome")).to_be_visible()
        if isinstance(command, Path):
            page.get_by_role("button", name="Upload").click()
            page.locator("input[type=file]").set_input_files(command)
            control = page.get_by_role("button", name="Run as a command")
            expect(control).to_be_enabled()
        else:
            control = page.get_by_placeholder("or type a command")
            control.fill(command)
        time.sleep(4 * SETTLING_SECONDS)
        page.evaluate(_WATCH)
        control.press("Enter")
        ms, status = page.evaluate("window.took")
        return ms, status


@contextmanager
def open_tab(url: str) -> Iterator[Tab]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page()
        page.goto(url)
        yield Tab(page)
