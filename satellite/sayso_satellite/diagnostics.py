"""A page on this machine that shows how the satellite is, and changes its settings."""

import http.client
import json
import logging
import os
import re
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sayso_satellite import settings as stored
from sayso_satellite.gateway import authorization, trust
from sayso_satellite.settings import BadSettings
from sayso_satellite.turns import Satellite

logger = logging.getLogger(__name__)

PORT = 8768
_MOST_BODY_BYTES = 16_000
_WAIT_SECONDS = 5
_POLICY = "default-src 'self' 'unsafe-inline'; frame-ancestors 'none'"

Json = dict[str, Any]


class Diagnostics:
    def __init__(self, satellite: Satellite, file: Path) -> None:
        self._satellite, self._file = satellite, file
        self._saved = satellite.settings
        self._saving = threading.Lock()

    def routes(self) -> dict[tuple[str, str], Callable[[Json], Json]]:
        return {
            ("GET", "/api/state"): self._state,
            ("GET", "/api/gateway"): self._health,
            ("GET", "/api/settings"): self._settings,
            ("POST", "/api/settings"): self._save,
            ("POST", "/api/restart"): self._restart,
            ("POST", "/api/pair"): self._pair,
        }

    def _state(self, _: Json) -> Json:
        status = self._satellite.status
        return {
            "state": status.state,
            "fault": status.fault,
            "level": status.level,
            "trace": list(status.trace.copy()),
        }

    def _health(self, _: Json) -> Json:
        """The server's own reply names its models and workspace, which are left out."""
        settings = self._satellite.settings
        try:
            status, health = _request(
                f"{settings.gateway}/api/health", None, authorization(settings), trust(settings)
            )
        except (OSError, ValueError, http.client.HTTPException) as error:
            return {"reachable": False, "cause": type(error).__name__}
        return {"reachable": True, "status": status} | {
            it: health.get(it) is True for it in ("ok", "ready")
        }

    def _settings(self, _: Json) -> Json:
        needs_restart = self._saved != self._satellite.settings
        return {
            "settings": self._saved.without_secrets(),
            "has_token": bool(self._saved.token),
            "needs_restart": needs_restart,
        }

    def _save(self, changes: Json) -> Json:
        with self._saving:
            settings = self._saved.changed(changes)
            if settings.certificate and not os.path.isfile(settings.certificate):
                raise BadSettings("certificate: there is no such file.")
            stored.save(settings, self._file)
            self._saved = settings
        return self._settings({})

    def _restart(self, _: Json) -> Json:
        self._satellite.restart(self._saved)
        return self._settings({})

    def _pair(self, given: Json) -> Json:
        """The daemon pairs, and keeps the credentials. The code is passed on and forgotten."""
        if not re.fullmatch("[0-9]{6}", code := str(given.get("code", "")).strip()):
            raise BadSettings("code: it should be the six digits on the robot's screen.")
        daemon = f"http://127.0.0.1:{os.environ.get('WATCHER_RUNTIME_CONTROL_PORT', '8767')}"
        try:
            status, reply = _request(
                f"{daemon}/daemon/devices/pair", {"pairing_code": code, "target_mode": "python_sdk"}
            )
        except OSError:
            raise BadSettings("The robot's daemon is not running.") from None
        if status >= 400:
            raise BadSettings(f"The daemon refused: {reply.get('error', status)}.")
        return {"pairing": True}


def _request(
    url: str,
    body: Json | None,
    headers: dict[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
) -> tuple[int, Json]:
    """No proxy and no redirect, either of which would carry the token elsewhere."""
    parts = urlsplit(url)
    connection = (
        http.client.HTTPSConnection(parts.netloc, timeout=_WAIT_SECONDS, context=tls)
        if tls
        else http.client.HTTPConnection(parts.netloc, timeout=_WAIT_SECONDS)
    )
    with closing(connection):
        sent = {"Content-Type": "application/json", **(headers or {})}
        connection.request(
            "POST" if body else "GET", parts.path, json.dumps(body) if body else None, sent
        )
        reply = connection.getresponse()
        return reply.status, dict(json.loads(reply.read(1 << 20)))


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
    routes: dict[tuple[str, str], Callable[[Json], Json]]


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
