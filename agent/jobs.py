"""A turn as a cancellable job with a replayable list of events."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from agent.results import BackendUse, Event, Finished, Progressed, TurnResult
from executors.errors import Cancelled


class Job:
    def __init__(self, turn_id: str, session_id: str) -> None:
        self.result = TurnResult(turn_id=turn_id, session_id=session_id)
        self.progress: Progressed | None = None
        self.latency_ms: dict[str, float] = {}
        self.marks_ms: dict[str, float] = {}
        self.backends: list[BackendUse] = []
        self.finished = False
        self.has_reached_out = False
        """It has begun something that cannot be taken back."""
        self._started = time.perf_counter()
        self._events: list[Event] = []
        self._changed = threading.Condition()
        self._cancelled = threading.Event()

    def emit(self, event: Event) -> None:
        with self._changed:
            self.result = self.result.apply(event)
            self.progress = event if isinstance(event, Progressed) else None
            self.finished = isinstance(event, Finished)
            self._events.append(event)
            self._changed.notify_all()

    def report(self, message: str, fraction: float | None = None) -> None:
        if (event := Progressed(message=message, fraction=fraction)) != self.progress:
            self.emit(event)

    def follow(self, heartbeat_seconds: float | None = None) -> Iterator[list[Event]]:
        """Every event from the first, in batches as they come; empty ones are heartbeats."""
        seen, finished = 0, False
        while not finished:
            with self._changed:
                if seen == len(self._events):
                    self._changed.wait(heartbeat_seconds)
                batch, finished = self._events[seen:], self.finished
            seen += len(batch)
            yield batch

    def events_after(self, count: int) -> list[Event]:
        with self._changed:
            return self._events[count:]

    def wait(self) -> TurnResult:
        self.finishes_within(None)
        return self.result

    def finishes_within(self, seconds: float | None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self.finished, seconds)

    def has_words_within(self, seconds: float) -> bool:
        """Whether it ends by then, or begins to write."""
        with self._changed:
            return self._changed.wait_for(
                lambda: (
                    self.finished
                    or any(step.output for step in self.result.steps if step.status == "running")
                ),
                seconds,
            )

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def stop_if_cancelled(self) -> None:
        self.pause(0)

    def pause(self, seconds: float) -> None:
        if self._cancelled.wait(seconds):
            raise Cancelled

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.latency_ms[stage] = round(self.latency_ms.get(stage, 0) + ms_since(started), 1)

    def mark(self, name: str) -> None:
        self.marks_ms[name] = self.since_input_ms

    @property
    def since_input_ms(self) -> float:
        """A hands-free turn's job starts only once the wait for the turn's end is over."""
        return round(self.marks_ms.get("turn_end", 0) + self.elapsed_ms, 1)

    @property
    def elapsed_ms(self) -> float:
        return ms_since(self._started)


def ms_since(started: float) -> float:
    return round(1000 * (time.perf_counter() - started), 1)
