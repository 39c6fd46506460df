"""A backend behind HTTP: where it is, how long it may stay silent, and what its errors mean."""

import ipaddress
import queue
import re
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from agent.backends.faults import BackendFailed, BrokenOff
from agent.settings import Settings, variable
from executors.errors import SaysoError

CONNECT_SECONDS = 5
PROVIDER_SILENCE_SECONDS = 60
# One's own server may have to load the model first, and read the prompt on a CPU.
OWN_SERVER_SILENCE_SECONDS = 300
LONGEST_RETRY_AFTER_SECONDS = 600
_PULSE_SECONDS = 0.1
_KEY_LIKE = r"\b(?:sk-|gsk_)[\w*.-]+|(?<=Bearer )\S+"


@dataclass(frozen=True)
class Service:
    name: str
    url: str
    url_variable: str
    key: SecretStr | None
    is_provider: bool
    """It is the provider's own cloud, not a server that speaks the same format."""
    silence_seconds: float

    @classmethod
    def named(cls, name: str, settings: Settings) -> Service:
        field = "ollama_host" if name == "ollama" else f"{name}_base_url"
        url = getattr(settings, field)
        is_provider = name != "ollama" and url == Settings.model_fields[field].default
        usual = PROVIDER_SILENCE_SECONDS if is_provider else OWN_SERVER_SILENCE_SECONDS
        key = getattr(settings, f"{name}_api_key")
        return cls(name, url, variable(field), key, is_provider, settings.timeout_seconds or usual)

    @property
    def key_variable(self) -> str:
        return variable(f"{self.name}_api_key")

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def on_this_machine(self) -> bool:
        name = urlsplit(self.url).hostname or ""
        try:
            address = ipaddress.ip_address(name)
        except ValueError:
            return name == "localhost"
        return address.is_loopback or address.is_unspecified

    def require_key(self) -> None:
        if self.is_provider and not self.key:
            raise BackendFailed(
                f"{self.key_variable} is not set. Add it on the settings page or in .env."
            )

    def client_options(self, sdk: ModuleType) -> dict[str, Any]:
        """For the OpenAI, Groq and Anthropic clients, which share their constructor's shape."""
        self.require_key()
        return {
            "api_key": self.key.get_secret_value() if self.key else "none",
            "base_url": self.url,
            "max_retries": 0,
            "timeout": self.timeout(sdk),
            # A proxy would carry loopback requests off the machine.
            "http_client": sdk.DefaultHttpxClient(trust_env=not self.on_this_machine),
        }

    def timeout(self, library: ModuleType) -> Any:
        return library.Timeout(self.silence_seconds, connect=CONNECT_SECONDS)

    def call[T](self, request: Callable[[], T], pulse: Callable[[], None] = lambda: None) -> T:
        """One request with one reply. `pulse` runs while it is awaited, and may raise."""

        def reply() -> Generator[T]:
            yield request()

        with closing(self.follow(reply())) as replies:
            while (answer := next(replies)) is None:
                pulse()
        return answer

    def follow[T](self, stream: Generator[T]) -> Generator[T | None]:
        """The stream's items, and None while it is silent, so that waiting can be cancelled."""
        arrivals: queue.SimpleQueue[T | Exception] = queue.SimpleQueue()
        abandoned = threading.Event()

        def read() -> None:
            try:
                with closing(stream):
                    for item in stream:
                        if abandoned.is_set():
                            break
                        arrivals.put(item)
                arrivals.put(StopIteration())
            except Exception as error:
                arrivals.put(error if isinstance(error, SaysoError) else self._fault(error))

        threading.Thread(target=read, name=f"ask {self.name}", daemon=True).start()
        try:
            yield from self._arrived(arrivals)
        finally:
            abandoned.set()

    def _arrived[T](self, arrivals: queue.SimpleQueue[T | Exception]) -> Iterator[T | None]:
        heard_at = time.monotonic()
        while True:
            try:
                item = arrivals.get(timeout=_PULSE_SECONDS)
            except queue.Empty:
                # Keep-alive lines would hold a socket's own timeout off for ever.
                if time.monotonic() - heard_at > self.silence_seconds:
                    raise self._stalled() from None
                yield None
                continue
            if isinstance(item, StopIteration):
                return
            if isinstance(item, Exception):
                raise item
            heard_at = time.monotonic()
            yield item

    def _stalled(self) -> BackendFailed:
        return BackendFailed(
            f"It was silent for {self.silence_seconds:g} s. SAYSO_TIMEOUT_SECONDS sets that limit."
        )

    def _fault(self, error: Exception) -> BackendFailed:
        """Goes by shape, since each SDK and both HTTP libraries have classes of their own."""
        causes = list(_causes(error))
        responses = (getattr(cause, "response", None) for cause in causes)
        if (response := next(filter(None, responses), None)) and response.status_code >= 400:
            return self._rejection(response.status_code, response.headers, self._said(error))
        kinds = {type(cause).__name__ for cause in causes}
        unreachable = f"{self.host} cannot be reached. " + (
            "Check the network."
            if self.is_provider
            else f"Start the server, or correct {self.url_variable}."
        )
        if "ConnectTimeout" in kinds:
            return BackendFailed(unreachable)
        if kinds & {"ConnectError", "ProxyError"}:
            return BackendFailed(unreachable, retry_after=0)
        if any("Timeout" in kind for kind in kinds):
            return self._stalled()
        if kinds & {"ReadError", "WriteError", "RemoteProtocolError"}:
            return BrokenOff()
        return BackendFailed(f"It gave no usable answer: {self._said(error)}", retry_after=0)

    def _rejection(self, status: int, headers: Any, said: str) -> BackendFailed:
        if status in (401, 403):  # these messages quote the key, whole or in part
            return BackendFailed(
                f"It did not accept the key ({status}). Check {self.key_variable} and its rights."
            )
        if status == 404:
            return BackendFailed(
                f"It has no such model (404): {said} `sayso doctor` lists those that it offers."
            )
        if status in (408, 409, 429) or status >= 500:
            what = "Its rate limit or quota was reached" if status == 429 else "It failed"
            wait = _seconds_until(headers.get("retry-after", "0"))
            return BackendFailed(f"{what} ({status}): {said}", retry_after=wait)
        return BackendFailed(f"It rejected the request ({status}): {said}", rest=0)

    def _said(self, error: Exception) -> str:
        """The service's own words, without any key that it echoed."""
        said = getattr(error, "body", None) or getattr(error, "error", None) or str(error)
        while isinstance(said, dict) and (inner := said.get("error") or said.get("message")):
            said = inner
        text = str(said)
        key = self.key.get_secret_value() if self.key else None
        for secret in filter(None, [key, urlsplit(self.url).password]):
            text = text.replace(secret, "[key]")
        return " ".join(re.sub(_KEY_LIKE, "[key]", text).split())[:300].rstrip(".") + "."


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _seconds_until(retry_after: str) -> float:
    """The header holds seconds or a date."""
    seconds = 0.0
    with suppress(ValueError):
        seconds = float(retry_after)
    with suppress(ValueError):
        seconds = parsedate_to_datetime(retry_after).timestamp() - time.time()
    return min(seconds, LONGEST_RETRY_AFTER_SECONDS) if seconds > 0 else 0
