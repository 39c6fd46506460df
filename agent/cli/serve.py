"""`sayso serve`"""

import socket
import webbrowser
from argparse import Namespace

import streamlit as st
import uvicorn

from agent.api.guard import is_loopback
from agent.runtime import Runtime
from agent.server import app_parts, own_url
from agent.settings import load_settings
from executors.errors import SaysoError

USUAL_PORTS = range(8501, 8601)


def run(options: Namespace) -> int:
    settings = load_settings({"SAYSO_WORKSPACE": options.workspace} if options.workspace else {})
    if not is_loopback(options.host) and not settings.token:
        raise SaysoError(f"Serving on {options.host} lets other machines in, so set SAYSO_TOKEN.")
    listener = _listen(options.host, options.port)
    certificate, key = (
        file and str(file.expanduser()) for file in (settings.tls_cert, settings.tls_key)
    )
    st.config.set_option("server.address", options.host)
    st.config.set_option("server.port", listener.getsockname()[1])
    st.config.set_option("server.sslCertFile", certificate)
    config = uvicorn.Config(
        st.App(**app_parts(Runtime(settings))),
        ssl_certfile=certificate,
        ssl_keyfile=key,
        log_level="warning",
        proxy_headers=False,
        ws_max_size=200_000_000,  # a microphone recording arrives as one message
        timeout_graceful_shutdown=2,
    )
    print(f"Sayso is at {own_url()}\nIts workspace is {settings.workspace}", flush=True)
    if not options.no_browser:
        webbrowser.open(own_url())
    uvicorn.Server(config).run([listener])
    return 0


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
    raise SaysoError(
        f"Cannot listen on {host}, port {candidate}: {cause}. "
        "Stop the program that uses the port, or choose another with --port."
    )
