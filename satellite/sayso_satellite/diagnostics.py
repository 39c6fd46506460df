"""What the diagnostics page shows of the satellite, and how it changes the settings."""

import http.client
import json
import os
import re
import ssl
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sayso_satellite import settings as stored
from sayso_satellite.gateway import authorization, trust
from sayso_satellite.settings import BadSettings
from sayso_satellite.turns import Satellite

_WAIT_SECONDS = 5

Json = dict[str, Any]
Routes = dict[tuple[str, str], Callable[[Json], Json]]
"""By method and path."""


class Diagnostics:
    def __init__(self, satellite: Satellite, file: Path) -> None:
        self._satellite, self._file = satellite, file
        self._saved = satellite.settings
        self._saving = threading.Lock()

    def routes(self) -> Routes:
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
