"""`sayso serve`"""

import errno
import logging
import os
import socket
import ssl
import sys
import threading
import webbrowser
from argparse import Namespace

import streamlit as st
import uvicorn

from agent.api.guard import is_loopback
from agent.engines import Engines
from agent.runtime import Runtime
from agent.server import app_parts, own_url
from agent.settings import Settings, load_settings
from executors.errors import SaysoError

logger = logging.getLogger(__name__)

USUAL_PORTS = range(8501, 8601)


def run(options: Namespace) -> int:
    settings = load_settings({"SAYSO_WORKSPACE": options.workspace} if options.workspace else {})
    if settings.workspace.is_file():
        raise SaysoError(f"The workspace must be a folder, and {settings.workspace} is a file.")
    if not is_loopback(options.host) and not settings.token:
        raise SaysoError(f"Serving on {options.host} lets other machines in, so set SAYSO_TOKEN.")
    certificate, key = _tls_files(settings)
    listener = _listen(options.host, options.port)
    st.config.set_option("server.address", options.host)
    st.config.set_option("server.port", listener.getsockname()[1])
    st.config.set_option("server.sslCertFile", certificate)
    runtime = Runtime(settings)
    config = uvicorn.Config(
        st.App(**app_parts(runtime)),
        ssl_certfile=certificate,
        ssl_keyfile=key,
        log_level="warning",
        proxy_headers=False,
        ws_max_size=200_000_000,  # a microphone recording arrives as one message
        timeout_graceful_shutdown=2,
    )
    if not options.no_browser and _has_desktop():
        # Some browser commands return only when their window closes.
        threading.Thread(target=webbrowser.open, args=[own_url()], daemon=True).start()
    threading.Thread(target=announce_readiness, args=[runtime.engines], daemon=True).start()
    uvicorn.Server(config).run([listener])
    return 0


def announce_readiness(engines: Engines) -> None:
    """Otherwise the terminal's last line would be a download, long after it has ended."""
    engines.recogniser.wait()
    if engines.recogniser.state == "ready":
        logger.info("Speech recognition is ready, so you can begin. The other models follow.")
    for engine in engines.all:
        engine.wait()
    failed = ", ".join(engine.name for engine in engines.all if engine.state == "failed")
    logger.info("%s Ctrl-C stops Sayso.", f"Not loaded: {failed}." if failed else "All is ready.")


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in this very terminal."""
    signs = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform != "linux" or any(map(os.environ.get, signs))


def _tls_files(settings: Settings) -> tuple[str | None, str | None]:
    certificate, key = (
        str(file) if file else None for file in (settings.tls_cert, settings.tls_key)
    )
    if certificate or key:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate or "", key)
        except OSError as error:
            raise SaysoError(
                f"SAYSO_TLS_CERT and SAYSO_TLS_KEY must name a PEM certificate and its key: {error}"
            ) from error
    return certificate, key


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in USUAL_PORTS if port is None else [port]:
        try:
            listener = socket.create_server((host, candidate), family=family)
        except (OSError, OverflowError) as error:
            cause = error
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    if isinstance(cause, OSError) and cause.errno == errno.EADDRINUSE:
        raise SaysoError(
            f"Port {candidate} is taken. Stop the program that uses it, or choose another --port."
        )
    raise SaysoError(f"Cannot listen on {host}, port {candidate}: {cause}")
