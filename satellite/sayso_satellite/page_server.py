"""Serves the diagnostics page and its routes, to this machine alone."""

import json
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

from sayso_satellite.diagnostics import Diagnostics, Json, Routes
from sayso_satellite.settings import BadSettings

logger = logging.getLogger(__name__)

PORT = 8768
_MOST_BODY_BYTES = 16_000
_WAIT_SECONDS = 5
_POLICY = "default-src 'self' 'unsafe-inline'; frame-ancestors 'none'"


class _Handler(BaseHTTPRequestHandler):
    server: "_Server"
    timeout = _WAIT_SECONDS

    def do_GET(self) -> None:
        host = self.headers.get("Host", "").lower()
        if not re.fullmatch(r"(?:127\.0\.0\.1|localhost)(?::\d+)?", host):
            return self._answer(403, {"detail": "This Host is not allowed."})
        if self.headers.get("Origin", f"http://{host}").lower() != f"http://{host}":
            return self._answer(403, {"detail": "Requests from other sites are not allowed."})
        if (self.command, self.path) == ("GET", "/"):
            return self._send(
                200, "text/html", files(__package__).joinpath("diagnostics.html").read_bytes()
            )
        if not (route := self.server.routes.get((self.command, self.path))):
            return self._answer(404, {"detail": "There is no such route."})
        try:
            return self._answer(200, route(self._body()))
        except BadSettings as error:
            return self._answer(422, {"detail": str(error)})
        except (OSError, ValueError) as error:
            return self._answer(500, {"detail": str(error)})

    do_POST = do_GET

    def _body(self) -> Json:
        try:
            length = int(self.headers.get("Content-Length", 0))
            body = (
                json.loads(self.rfile.read(length) or "{}")
                if 0 <= length <= _MOST_BODY_BYTES
                else None
            )
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise BadSettings("Send a small JSON object.")
        return body

    def _answer(self, status: int, value: Json) -> None:
        self._send(status, "application/json", json.dumps(value).encode())

    def _send(self, status: int, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        return


class _Server(ThreadingHTTPServer):
    routes: Routes


@contextmanager
def serving(diagnostics: Diagnostics, port: int) -> Iterator[str]:
    """Gives its address, or nothing where the port is taken: the voice works without it."""
    try:
        server = _Server(("127.0.0.1", port), _Handler)
    except (OSError, OverflowError) as error:
        logger.warning(
            "There is no diagnostics page, since port %s cannot be used: %s", port, error
        )
        yield ""
        return
    server.routes = diagnostics.routes()
    threading.Thread(target=server.serve_forever, name="diagnostics", daemon=True).start()
    with server:
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
