"""The ways in which a backend fails, in the terms that failover decides by."""

from executors.errors import Refused, SaysoError

REST_SECONDS = 30


class BackendFailed(SaysoError):
    """The backend gave no answer, and another one might."""

    def __init__(
        self, reason: str, *, retry_after: float | None = None, rest: float = REST_SECONDS
    ) -> None:
        """`retry_after` is None where asking again is futile. Others go first for `rest` seconds,
        which is 0 where only this one request was at fault."""
        super().__init__(reason)
        self.retry_after = retry_after
        self.rest = max(rest, retry_after or 0)


class BrokenOff(BackendFailed):
    def __init__(self) -> None:
        super().__init__("Its answer broke off before the end.", retry_after=0)


class Declined(Refused):
    """A refusal is an answer, so the request is not taken to the next backend."""

    def __init__(self) -> None:
        super().__init__(
            "The model declined this request, so nothing was changed.",
            "模型拒绝了这个请求，所以没有改动。",
        )
