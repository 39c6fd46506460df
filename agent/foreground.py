"""Lets background work stand back while someone waits for speech or for a turn."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_changed = threading.Condition()
_under_way = 0


@contextmanager
def foreground() -> Iterator[None]:
    global _under_way
    with _changed:
        _under_way += 1
    try:
        yield
    finally:
        with _changed:
            _under_way -= 1
            _changed.notify_all()


def is_quiet(within_seconds: float) -> bool:
    with _changed:
        return _changed.wait_for(lambda: not _under_way, within_seconds)
