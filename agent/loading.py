"""A model that loads in the background, with a status that every interface can show."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Literal

from agent.jobs import Job
from agent.models.store import Report
from executors.errors import SaysoError

logger = logging.getLogger(__name__)


class Loading[T]:
    def __init__(self, name: str, load: Callable[[Report], T]) -> None:
        self.name = name
        self.state: Literal["waiting", "loading", "ready", "failed"] = "waiting"
        self.message = "Waiting"
        self.fraction: float | None = None
        self.wanted = True
        """False once another has been selected in its place."""
        self._load = load
        self._value: T | None = None
        self._starting = threading.Lock()
        self._settled = threading.Event()
        self._logged_at = 0.0

    @property
    def is_at_hand(self) -> bool:
        """Whether `get` will return without a long wait."""
        return self.state == "ready"

    def start(self) -> None:
        """Begins loading, or tries again after a failure."""
        with self._starting:
            if self.state in ("waiting", "failed"):
                self.state, self.message = "loading", f"Loading the {self.name}"
                self._settled.clear()
                threading.Thread(target=self._run, name=f"load {self.name}", daemon=True).start()

    def wait(self, seconds: float | None = None) -> None:
        self._settled.wait(seconds)

    def get(self, job: Job | None = None) -> T:
        """Waits for the model; meanwhile the job shows the progress and can be cancelled."""
        self.start()
        while not self._settled.wait(0.2):
            if job:
                job.stop_if_cancelled()
                job.report(self.message, self.fraction)
        if self._value is None:
            raise SaysoError(self.message)
        return self._value

    def _run(self) -> None:
        try:
            self._value = self._load(self._report)
            self._settle("ready", "Ready")
        except Exception as error:
            message = f"The {self.name} could not be loaded. {error}"
            logger.error("%s", message, exc_info=not isinstance(error, SaysoError | OSError))
            self._settle("failed", message)

    def _settle(self, state: Literal["ready", "failed"], message: str) -> None:
        """In one step, so that a new try cannot begin in between and be taken for settled."""
        with self._starting:
            self.state, self.message, self.fraction = state, message, None
            self._settled.set()

    def _report(self, message: str, fraction: float | None) -> None:
        self.message, self.fraction = message, fraction
        if fraction is None or time.monotonic() - self._logged_at > 2:
            self._logged_at = time.monotonic()
            logger.info("%s", message)
