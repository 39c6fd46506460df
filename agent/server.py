"""The page and the API as one ASGI app, for `sayso serve` and `streamlit run app.py` alike."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import TypedDict

import streamlit as st
from anyio import to_thread
from starlette.middleware import Middleware
from starlette.routing import Mount

from agent.api.guard import Guard
from agent.api.routes import create_api
from agent.audio.decoding import MAX_AUDIO_BYTES
from agent.places import server_file
from agent.runtime import MAX_TURNS_AT_ONCE, Runtime
from agent.ui.page import show_page
from agent.ui.theme import THEME_OPTIONS

STREAMLIT_OPTIONS: dict[str, object] = {
    "browser.gatherUsageStats": False,
    "server.headless": True,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": MAX_AUDIO_BYTES // 2**20,
    "server.enableAgentApi": False,
    "client.toolbarMode": "viewer",
    "client.showErrorLinks": False,
    "runner.postScriptGC": False,
    **THEME_OPTIONS,
}


class AppParts(TypedDict):
    script_path: Callable[[], None]
    routes: list[Mount]
    middleware: list[Middleware]
    lifespan: Callable[[st.App], AbstractAsyncContextManager[None]]


def app_parts(runtime: Runtime) -> AppParts:
    """The arguments of `st.App`. Streamlit's launcher must see that call in `app.py` itself."""
    for name, value in STREAMLIT_OPTIONS.items():
        st.config.set_option(name, value)

    def page() -> None:
        show_page(runtime)

    @asynccontextmanager
    async def lifespan(_: st.App) -> AsyncIterator[None]:
        # Every running turn may have a request waiting on it, and others must still get through.
        to_thread.current_default_thread_limiter().total_tokens = 2 * MAX_TURNS_AT_ONCE
        notice = server_file(runtime.settings)
        notice.write_text(own_url())
        print(f"Sayso is at {own_url()}\nIts workspace is {runtime.workspace.root}", flush=True)
        runtime.engines.warm_up()
        runtime.library.indexer.refresh()
        try:
            yield
        finally:
            with suppress(FileNotFoundError):
                if notice.read_text() == own_url():  # a later server may have taken it over
                    notice.unlink()
            await to_thread.run_sync(runtime.close)

    return AppParts(
        script_path=page,
        routes=[Mount("/api", create_api(runtime))],
        middleware=[Middleware(Guard, runtime.settings)],
        lifespan=lifespan,
    )


def own_url() -> str:
    host = st.get_option("server.address") or "0.0.0.0"
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{st.get_option('server.port')}"
