"""The connection to Sayso's server, in the push-to-talk form of its socket protocol."""

import json
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import quote

from websockets.exceptions import InvalidStatus
from websockets.sync.client import ClientConnection, connect

from sayso_satellite.device import INPUT_RATE, OUTPUT_RATE, Event
from sayso_satellite.reply import Reply
from sayso_satellite.settings import Settings

CONNECT_SECONDS = 5
_MOST_MESSAGE_BYTES = 16 * 2**20
# Each of these says that a commit will get no spoken reply.
_SETTLING = ("transcript.discard", "dictation.text", "error")


class Gateway:
    """It holds all that belongs to a turn, so nothing outlives its connection."""

    def __init__(self, socket: ClientConnection, report: Callable[[Event], None]) -> None:
        self.reply: Reply | None = None
        self.awaits_reply = False
        self._socket = socket
        self._report = report

    def upload(self, pcm: bytes) -> None:
        self.reply = None  # the server drops a reply that is spoken over
        self._socket.send(pcm)

    def commit(self) -> None:
        self.awaits_reply = True
        self._socket.send('{"type": "input.commit"}')

    def interrupt(self) -> None:
        self.reply = None
        self._socket.send('{"type": "interrupt"}')

    def receive(self, seconds: float) -> bool:
        """Takes one message. False if none came in that time."""
        try:
            message = self._socket.recv(seconds)
        except TimeoutError:
            return False
        if isinstance(message, bytes):
            if self.reply:  # otherwise it is late audio of one that was dropped
                self.reply.add(message)
            return True
        event = json.loads(message)
        if event["type"] == "response.started":
            self.reply = Reply(event["response_id"])
        elif self.reply:
            self.reply.follow(event)
        self.awaits_reply &= event["type"] not in ("response.started", *_SETTLING)
        self._report(event)
        return True


def trust(settings: Settings) -> ssl.SSLContext | None:
    if not settings.gateway.startswith("https"):
        return None
    context = ssl.create_default_context(cafile=settings.certificate or None)
    # That one certificate is the server's identity, under whatever name it is reached.
    context.check_hostname = not settings.certificate
    return context


def authorization(settings: Settings) -> dict[str, str]:
    """Headers are sent as Latin-1, and the server reads the token as UTF-8."""
    token = settings.token.encode().decode("latin-1")
    return {"Authorization": f"Bearer {token}"} if token else {}


@contextmanager
def connected(settings: Settings, report: Callable[[Event], None]) -> Iterator[Gateway]:
    address = f"ws{settings.gateway[4:]}/api/ws/audio/{quote(settings.session)}?push_to_talk=true"
    try:
        socket = connect(
            address,
            ssl=trust(settings),
            additional_headers=authorization(settings),
            proxy=None,
            compression=None,
            open_timeout=CONNECT_SECONDS,
            close_timeout=1,
            max_size=_MOST_MESSAGE_BYTES,
        )
    except InvalidStatus as error:
        status = error.response.status_code
        raise ConnectionError(
            f"The server refused ({status}). Check the token and the address."
        ) from None
    except OSError as error:
        raise ConnectionError(f"{settings.gateway} cannot be reached: {error}") from None
    with socket:
        ready = json.loads(socket.recv(CONNECT_SECONDS))
        if (ready.get("input_rate"), ready.get("output_rate")) != (INPUT_RATE, OUTPUT_RATE):
            raise ConnectionError("The server does not speak Sayso's protocol.")
        yield Gateway(socket, report)
