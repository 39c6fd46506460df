"""An event loop on a thread of its own, for the asynchronous SDKs. It starts when needed."""

import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import ExitStack
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal


class Background:
    def __init__(self) -> None:
        self._stack = ExitStack()
        self._portal: BlockingPortal | None = None
        self._starting = threading.Lock()

    def start[T](self, work: Callable[[], Awaitable[T]]) -> Future[T]:
        """Cancelling the future cancels the work."""
        from anyio.from_thread import start_blocking_portal

        with self._starting:
            self._portal = self._portal or self._stack.enter_context(start_blocking_portal())
        return self._portal.start_task_soon(work)

    def close(self) -> None:
        if self._portal:
            self._portal.call(self._portal.stop, True)
            self._portal = None
        self._stack.close()


def first_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(getattr(error, "strerror", None) or error)[:300] or type(error).__name__
