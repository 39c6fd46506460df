"""Checks Host, Origin and the token on every route and socket, the page's included."""

import hashlib
import ipaddress
import secrets
import socket
from urllib.parse import parse_qs

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent.settings import Settings

_COOKIE = "sayso_token"
_MAX_SIGN_IN_BYTES = 4096
# Should any text ever be rendered as markup, the browser still loads nothing remote.
_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
_SIGN_IN_PAGE = """<!doctype html><title>Sayso</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<form method="post" action="/sign-in" style="font:1rem system-ui;margin:30vh auto;width:18rem">
<h1>Sayso</h1><p>{}</p><input name="token" type="password" aria-label="Token" autofocus>
<button>Open</button></form>"""


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._token = settings.token.get_secret_value() if settings.token else ""
        machine = socket.gethostname().lower()
        self._names = {machine, f"{machine}.local", *settings.hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("Content-Security-Policy", _POLICY)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else await self._check(scope, receive)
        if not refusal:
            await self._app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await refusal(scope, receive, send_with_policy)

    async def _check(self, scope: Scope, receive: Receive) -> Response | None:
        connection = HTTPConnection(scope)
        host = connection.headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        # A page elsewhere can point its own name at this machine, but not an address or our name.
        if not (is_loopback(name) or (self._token and (_address(name) or name in self._names))):
            return _refusal(403, "This Host is not allowed. See SAYSO_TOKEN and SAYSO_HOSTS.")
        origin = connection.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return _refusal(403, "Requests from other sites are not allowed.")
        if not self._token:
            local = is_loopback((scope.get("server") or [""])[0])
            return None if local else _refusal(403, "Set SAYSO_TOKEN to serve other machines.")
        if scope["path"] == "/sign-in" and scope.get("method") == "POST":
            return await self._sign_in(Request(scope, receive))
        bearer = _bearer(connection.headers.get("authorization", ""))
        if _same(bearer, self._token) or _same(connection.cookies.get(_COOKIE, ""), self._cookie):
            return None
        if scope["path"].startswith("/api/"):
            return _refusal(401, "Send the token as `Authorization: Bearer TOKEN`.")
        return HTMLResponse(_SIGN_IN_PAGE.format("Enter the token (SAYSO_TOKEN)."), 401)

    async def _sign_in(self, request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > _MAX_SIGN_IN_BYTES:
                break
        if not _same(parse_qs(body.decode("latin-1")).get("token", [""])[0], self._token):
            return HTMLResponse(_SIGN_IN_PAGE.format("That is not the token. Try again."), 401)
        response = RedirectResponse("/", 303)
        secure = request.url.scheme == "https"
        response.set_cookie(_COOKIE, self._cookie, httponly=True, samesite="strict", secure=secure)
        return response

    @property
    def _cookie(self) -> str:
        return hashlib.sha256(f"sayso cookie {self._token}".encode()).hexdigest()


def _bearer(authorization: str) -> str:
    """Headers arrive decoded as Latin-1, while a token may be in any script."""
    scheme, _, token = authorization.encode("latin-1").decode(errors="replace").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def _same(given: str, wanted: str) -> bool:
    return secrets.compare_digest(given.encode(), wanted.encode())


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)
