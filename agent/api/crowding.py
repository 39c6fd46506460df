"""Turns requests away before the ones that wait have taken every thread of the server."""

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from agent.runtime import MAX_TURNS_AT_ONCE

# Transcriptions and repeats of a running turn are no new turns, yet each holds a thread.
# The server has two threads for each turn, so this leaves some for reading and for the page.
MOST_OPEN_REQUESTS = 3 * MAX_TURNS_AT_ONCE // 2
RETRY_SOON = {"Retry-After": "1"}


class Crowding:
    """Counts the requests that start work or wait for it. An interruption always passes."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._open = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or "/interrupt/" in scope["path"]:
            await self._app(scope, receive, send)
        elif self._open >= MOST_OPEN_REQUESTS:
            detail = f"Sayso is busy with {MOST_OPEN_REQUESTS} requests. Try again in a moment."
            await JSONResponse({"detail": detail}, 429, RETRY_SOON)(scope, receive, send)
        else:
            self._open += 1
            try:
                await self._app(scope, receive, send)
            finally:
                self._open -= 1
