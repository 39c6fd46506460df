"""The satellite's state and its recent past, for the device and the diagnostics page."""

import logging
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from sayso_satellite.device import Device, Event, State

logger = logging.getLogger(__name__)

ERROR_AFTER_SECONDS = 15
TRACE_LENGTH = 200
_FOR_THE_DESKTOP = ("turn.", "transcript.", "response.", "task.")


class Status:
    def __init__(self, device: Device) -> None:
        self.state: State = "STARTING"
        self.fault = ""
        self.level = 0
        self.trace: deque[dict[str, Any]] = deque(maxlen=TRACE_LENGTH)
        self._device = device
        self._failing_since: float | None = None

    def enter(self, state: State) -> None:
        if state not in ("RECOVERING", "ERROR"):
            self._failing_since, self.fault = None, ""
        if state != self.state:
            self.state = state
            self.note(state)
            self._at_no_risk(self._device.show, state)

    def fail(self, cause: str = "") -> None:
        """Without a cause, the last fault goes on."""
        if cause and cause != self.fault:
            logger.warning("%s", cause)
            self.fault = cause
            self.note(f"fault: {cause}")
        self._failing_since = self._failing_since or time.monotonic()
        is_lasting = time.monotonic() - self._failing_since >= ERROR_AFTER_SECONDS
        self.enter("ERROR" if is_lasting else "RECOVERING")

    def report(self, event: Event) -> None:
        """The trace gets only the type, since anyone on this machine can read it."""
        if event["type"].startswith(_FOR_THE_DESKTOP):
            self.note(event["type"])
            self._at_no_risk(self._device.publish, event)
        elif event["type"] == "error":
            logger.warning("The server says: %r", event.get("message"))
            self.note("error")

    def note(self, what: str) -> None:
        self.trace.append({"time": round(time.time(), 3), "what": what[:300]})

    def _at_no_risk(self, work: Callable[[Any], None], given: object) -> None:
        try:
            work(given)
        except Exception as error:  # a face or a desktop that fails must not stop the voice
            self.note(f"display: {type(error).__name__}")
