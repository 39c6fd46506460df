"""A loopback server that speaks the push-to-talk protocol, and misbehaves as it is told to."""

import json
import threading
import time
from array import array
from contextlib import contextmanager, suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

TOKEN = "secret-token"
QUIET = bytes(1920)


def tone(level):
    """60 ms at 16 kHz."""
    return (array("h", [level]) * 960).tobytes()


def eventually(find, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.001)
    return found


class Gateway:
    """A reply's audio is the last loud frame that was committed, so it shows whose reply it is."""

    def __init__(self):
        self.commits, self.controls, self.uploads, self.connections = [], [], [], 0
        self.fault = lambda level: None
        self.socket = None

    def tell(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def serve(self, socket):
        self.socket, self.connections, heard = socket, self.connections + 1, b""
        with suppress(ConnectionClosed):
            self.tell("session.ready", input_rate=16000, output_rate=24000)
            for message in socket:
                if isinstance(message, bytes):
                    heard += message
                    self.uploads = [heard]
                    if self.fault(max(array("h", heard))) == "drop in the upload":
                        return
                    continue
                self.controls.append(kind := json.loads(message)["type"])
                if kind == "input.commit":
                    self.commits.append(level := max(array("h", heard)))
                    heard = b""
                    if not self.answer(level, self.fault(level)):
                        return

    def answer(self, level, fault=None):
        own = {"response_id": str(level)}
        if fault == "discard":
            self.tell("transcript.discard")
        if fault in ("drop after the commit", "silence", "discard"):
            return fault != "drop after the commit"
        self.socket.send(tone(1))  # late, from a reply that is long gone
        self.tell("response.audio_done", response_id="old", bytes=0)
        self.tell("response.started", **own)
        self.tell("transcript.final", text="hello")
        self.socket.send(tone(level))
        if fault == "drop in the reply":
            return False
        self.tell("response.audio_done", bytes=1920 + 2 * (fault == "short audio"), **own)
        self.tell("response.done", **own)
        return True


@contextmanager
def gateway_on_loopback():
    def admit(connection, request):
        is_known = request.headers.get("Authorization") == f"Bearer {TOKEN}"
        return None if is_known else connection.respond(403, "No")

    gateway = Gateway()
    with serve(gateway.serve, "127.0.0.1", 0, process_request=admit) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        gateway.url = f"http://127.0.0.1:{server.socket.getsockname()[1]}"
        yield gateway


@contextmanager
def running(satellite):
    (thread := threading.Thread(target=satellite.run, daemon=True)).start()
    try:
        yield satellite
    finally:
        satellite.stop()
        thread.join(10)
        assert not thread.is_alive()
