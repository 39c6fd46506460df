"""Retries, rests and failover along the user's list, for speech and text alike."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from agent.backends.choices import Choice
from agent.backends.faults import REST_SECONDS, BackendFailed
from agent.backends.service import Service
from agent.jobs import Job
from agent.loading import Loading
from agent.models.store import Report
from agent.results import BackendUse
from executors.errors import Cancelled, SaysoError

logger = logging.getLogger(__name__)

RETRY_PAUSES_SECONDS = (0.25, 0.75)
LONGEST_PAUSE_SECONDS = 10


class Backend[T]:
    """One entry of the list. It loads when it is first needed, and remembers its last failure."""

    def __init__(self, choice: Choice, build: Callable[[Report], T]) -> None:
        self.choice = choice
        self.fault = ""
        self._build = build
        self._built: T | None = None
        self._building = threading.Lock()
        self._rests_until = 0.0
        self._loading = Loading(f"{choice.name} backend", self.load)

    @property
    def loaded(self) -> bool:
        return self._built is not None

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._rests_until

    def rest(self, fault: str, seconds: float) -> None:
        self.fault, self._rests_until = fault, time.monotonic() + seconds

    def load(self, report: Report) -> T:
        with self._building:
            if self._built is None:
                try:
                    self._built = self._build(report)
                except Exception as error:
                    self.rest(str(error), REST_SECONDS)
                    raise
            return self._built

    def get(self, job: Job) -> T:
        try:
            return self._loading.get(job) if self._built is None else self._built
        except Cancelled:
            raise
        except SaysoError:
            raise BackendFailed(self.fault) from None


class Failover[T](Loading[T]):
    """Ready once one backend is; those after it in the list wait until a request reaches them."""

    def __init__(
        self, name: str, backends: Sequence[Backend[T]], view: Callable[[Failover[T], Job], T]
    ) -> None:
        super().__init__(name, self._load_first)
        self.backends = backends
        self._view = view

    @property
    def is_at_hand(self) -> bool:
        """A service has nothing to load."""
        return super().is_at_hand or (
            self.state != "failed" and bool(self.backends[0].choice.service)
        )

    def get(self, job: Job | None = None) -> T:
        """The whole list as one backend, which notes on the job who answered."""
        super().get(job)
        return self._view(self, job or Job("", ""))

    def leader(self, job: Job) -> T:
        """The backend that the next request goes to, which is the one to size it for."""
        for backend in self._in_play():
            try:
                return backend.get(job)
            except BackendFailed:
                continue
        raise self._nobody_answered()

    def call[R](self, job: Job, request: Callable[[T], R]) -> R:
        """A request with one reply. A service's is timed and can be stopped meanwhile."""

        def awaited(engine: T, service: Service | None) -> R:
            if not service:
                return request(engine)
            return service.call(partial(request, engine), job.stop_if_cancelled)

        return self._ask(job, awaited, lambda _: "")

    def stream[R](
        self, job: Job, request: Callable[[T], R], objection: Callable[[Backend[T]], str]
    ) -> R:
        """A request that follows its reply as it grows, and so times and stops itself.

        `objection` says why a backend, which it may load, does not suit this request."""
        return self._ask(job, lambda engine, _: request(engine), objection)

    def _ask[R](
        self,
        job: Job,
        request: Callable[[T, Service | None], R],
        objection: Callable[[Backend[T]], str],
    ) -> R:
        in_play, reasons = self._in_play(), {}
        for backend in self.backends:
            choice = backend.choice
            use = BackendUse(role=choice.role, name=choice.name, model=choice.model)
            try:
                if backend not in in_play:
                    use.passed_over = f"It failed a moment ago. {backend.fault}"
                else:
                    use.passed_over = objection(backend)
                if not use.passed_over:
                    engine = backend.get(job)
                    use.model = getattr(engine, "model_name", choice.model)
                    use.left_machine = choice.leaves_machine
                    answer = _with_retries(job, partial(request, engine, choice.service))
                    backend.rest("", 0)
                    return answer
            except BackendFailed as fault:
                logger.warning("%s: %s", choice.name, fault)
                backend.rest(str(fault), fault.rest)
                use.passed_over = str(fault)
            except Cancelled:
                use.passed_over = "The turn was stopped."
                raise
            finally:
                # A turn may ask several times, and one line for each backend is enough.
                is_known = any(it.name == use.name and it.role == use.role for it in job.backends)
                if use not in job.backends and not (is_known and backend not in in_play):
                    job.backends.append(use)
            reasons[choice.name] = use.passed_over
        raise self._nobody_answered(reasons)

    def _in_play(self) -> Sequence[Backend[T]]:
        """When all are resting, trying again beats giving up."""
        return [backend for backend in self.backends if not backend.resting] or self.backends

    def _load_first(self, report: Report) -> T:
        for backend in self.backends:
            try:
                return backend.load(report)
            except Exception:
                if len(self.backends) == 1:
                    raise
                logger.warning("%s: %s", backend.choice.name, backend.fault)
        raise self._nobody_answered()

    def _nobody_answered(self, reasons: dict[str, str] | None = None) -> SaysoError:
        reasons = reasons or {backend.choice.name: backend.fault for backend in self.backends}
        listed = " ".join(f"{name}: {reason}" for name, reason in reasons.items())
        return SaysoError(f"No {self.name} answered. {listed}", f"没有可用的模型。{listed}")


def _with_retries[R](job: Job, request: Callable[[], R]) -> R:
    for pause in RETRY_PAUSES_SECONDS:
        try:
            return request()
        except BackendFailed as fault:
            if fault.retry_after is None or fault.retry_after > LONGEST_PAUSE_SECONDS:
                raise
            job.pause(max(pause, fault.retry_after))
    return request()
