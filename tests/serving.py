"""Runs Sayso's commands as processes of their own."""

import os
import re
import signal
import subprocess
import sysconfig
import time
from pathlib import Path

import httpx

SAYSO = str(Path(sysconfig.get_path("scripts")) / "sayso")


def environment(folder, **more):
    """The machine's, with a scratch workspace and none of the user's settings but the models."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name == "SAYSO_MODELS" or not name.startswith(("SAYSO_", "STREAMLIT_"))
    }
    places = {"SAYSO_WORKSPACE": str(folder / "workspace"), "SAYSO_HOME": str(folder / "home")}
    return kept | places | more


def eventually(find, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


class Server:
    def __init__(self, command, folder, env, cwd=None):
        self._log = folder / "server.log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                command,
                cwd=cwd or folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # A shell that runs the tests in the background has them ignore Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
            )

    def __enter__(self):
        try:
            self.url = eventually(self._announced)[1]
        except BaseException:
            self.process.kill()
            raise
        self.api = httpx.Client(
            base_url=f"{self.url}/api/",
            headers={"Connection": "close"},
            timeout=1800,
            trust_env=False,
        )
        return self

    def __exit__(self, *_):
        self.api.close()
        self.process.kill()
        self.process.wait()

    @property
    def output(self):
        return self._log.read_text()

    def press_ctrl_c(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)

    def _announced(self):
        assert self.process.poll() is None, self.output
        return re.search(r"Sayso is at (\S+)\n", self.output)
