"""Reaches the server that runs on this workspace, or else a runtime of the command's own."""

import ssl
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, Protocol

import httpx
from pydantic import TypeAdapter

from agent.jobs import Job
from agent.places import server_file, workspace_key
from agent.results import EVENT_STREAM, Event, TurnResult
from agent.settings import Settings, load_settings
from executors.errors import SaysoError

if TYPE_CHECKING:
    from agent.runtime import Runtime

SESSION = "cli"
"""One session for all invocations, so that "it" and `sayso undo` reach the previous one."""


class Connection(Protocol):
    def turn(self, text: str, audio: IO[bytes] | None, **options: Any) -> Iterator[Event]: ...

    def confirm(self, pending_id: str, *, approve: bool) -> TurnResult: ...

    def undo(self, *, redo: bool) -> TurnResult: ...

    def transcribe(self, audio: IO[bytes]) -> Iterator[Event]: ...

    def interrupt(self) -> None: ...


class ThroughServer:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client

    def turn(self, text: str, audio: IO[bytes] | None, **options: Any) -> Iterator[Event]:
        options["session_id"] = SESSION
        if audio:
            return self._events("turn/audio", params=options, content=audio)
        return self._events("turn", json=options | {"text": text})

    def confirm(self, pending_id: str, *, approve: bool) -> TurnResult:
        return self._result("confirm", id=pending_id, approve=approve)

    def undo(self, *, redo: bool) -> TurnResult:
        return self._result("undo", redo=redo)

    def transcribe(self, audio: IO[bytes]) -> Iterator[Event]:
        return self._events("transcribe", content=audio)

    def interrupt(self) -> None:
        self._client.post(f"interrupt/{SESSION}")

    def _events(self, route: str, **given: Any) -> Iterator[Event]:
        with self._client.stream("POST", route, headers={"Accept": EVENT_STREAM}, **given) as reply:
            yield from map(TypeAdapter[Event](Event).validate_json, _lines(_checked(reply)))

    def _result(self, route: str, **body: Any) -> TurnResult:
        reply = self._client.post(route, json=body | {"session_id": SESSION})
        return TurnResult.model_validate_json(_checked(reply).content)


def _lines(reply: httpx.Response) -> Iterator[bytes]:
    """`iter_lines` would also break at U+2028, which JSON strings may hold."""
    rest = b""
    for chunk in reply.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines


def _checked(reply: httpx.Response) -> httpx.Response:
    if reply.is_error:
        reply.read()
        is_json = reply.headers.get("content-type") == "application/json"
        raise SaysoError(str(reply.json()["detail"]) if is_json else reply.text)
    return reply


class InProcess:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        runtime.tasks.outlives_turns = False

    def turn(self, text: str, audio: IO[bytes] | None, **options: Any) -> Iterator[Event]:
        from agent.turn_request import TurnRequest

        return _events(self._runtime.submit(TurnRequest(SESSION, text, audio, **options)))

    def confirm(self, pending_id: str, *, approve: bool) -> TurnResult:
        return self._runtime.confirm(SESSION, pending_id, approve=approve)

    def undo(self, *, redo: bool) -> TurnResult:
        from agent.turn_request import TurnRequest

        return self._runtime.submit(TurnRequest.undoing(SESSION, redo=redo)).wait()

    def transcribe(self, audio: IO[bytes]) -> Iterator[Event]:
        from agent.transcribing import transcribe_in_background

        job = Job("", "")
        transcribe_in_background(self._runtime, audio, job)
        try:
            yield from _events(job)
        finally:
            job.cancel()

    def interrupt(self) -> None:
        if job := self._runtime.latest_job(SESSION):
            job.cancel()


def _events(job: Job) -> Iterator[Event]:
    """Waits in short spells, because on Windows Ctrl-C does not end a wait."""
    for batch in job.follow(0.5):
        yield from batch


@contextmanager
def connect() -> Iterator[Connection]:
    settings = load_settings()
    with ExitStack() as stack:
        if client := _server_client(settings, stack):
            try:
                yield ThroughServer(client)
            except httpx.HTTPError as error:
                raise SaysoError(f"The running server stopped answering: {error}") from error
        else:
            from agent.runtime import Runtime

            yield InProcess(stack.enter_context(closing(Runtime(settings))))


def _server_client(settings: Settings, stack: ExitStack) -> httpx.Client | None:
    with suppress(OSError, ValueError, httpx.HTTPError):  # a crashed server leaves its file behind
        url = server_file(settings).read_text()
        token = settings.token.get_secret_value() if settings.token else ""
        client = httpx.Client(
            base_url=f"{url}/api/",
            headers={b"Authorization": f"Bearer {token}".encode()} if token else {},
            timeout=None,
            # While the user reads a diff, the server closes an idle connection.
            limits=httpx.Limits(max_keepalive_connections=0),
            trust_env=False,
            verify=_trusting_own_certificate(settings),
        )
        stack.enter_context(client)
        if client.get("health", timeout=20).json().get("workspace_id") == workspace_key(settings):
            return client
    return None


def _trusting_own_certificate(settings: Settings) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False  # it is reached by address, whatever name it was issued for
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if settings.tls_cert:
        context.load_verify_locations(settings.tls_cert)
    return context
