"""Voice activity projection through MaAI, whose pins need an environment of its own."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from agent.audio.decoding import SAMPLE_RATE, Samples
from agent.engines import Engines
from agent.settings import Settings
from agent.turn_end.protocol import Ending, Pause, TurnDetector
from executors.errors import SaysoError

WORKER = Path(__file__).with_name("vap_worker.py")


class Vap(TurnDetector):
    hears_other_channel = True

    def __init__(self, python: Path, options: dict[str, Any]) -> None:
        self.update_seconds = 1 / options["frame_rate"]
        self._options = options
        self._step = round(SAMPLE_RATE * self.update_seconds)
        self._unsent, self._latest = np.zeros((2, 0), np.int16), 0.0
        # Isolated, so that the modules beside the worker shadow none of MaAI's.
        command = [str(python), "-I", str(WORKER), json.dumps(options)]
        pipe = subprocess.PIPE
        self._worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        self._ask("reset")  # it has loaded once it answers

    def hear(self, user: Samples, other: Samples) -> float | None:
        """MaAI takes all that it is given as one frame, so it is given exactly one."""
        self._unsent = np.concatenate([self._unsent, [user, other]], axis=1)
        if self._unsent.shape[1] < self._step:
            return None
        frame, self._unsent = np.split(self._unsent, [self._step], axis=1)
        if (shares := self._ask(frame.tolist())) is None:
            return None
        self._latest = 1 - float(shares[0])
        return self._latest

    def judge(self, pause: Pause) -> Ending:
        return lambda _silence: self._latest

    def facts(self) -> dict[str, str]:
        return dict(self._ask("facts"), options=json.dumps(self._options))

    def reset(self) -> None:
        self._unsent, self._latest = self._unsent[:, :0], 0
        self._ask("reset")

    def close(self) -> None:
        self._worker.kill()
        self._worker.communicate()

    def _ask(self, request: object) -> Any:
        assert self._worker.stdin and self._worker.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(request), file=self._worker.stdin, flush=True)
        if not (reply := self._worker.stdout.readline()):
            self._worker.wait()
            raise SaysoError("MaAI stopped. Its own error is printed above.")
        return json.loads(reply)


def build(settings: Settings, engines: Engines) -> TurnDetector:
    if not settings.vap_python:
        raise SaysoError(
            "VAP runs in an environment of its own. Make one, `pip install maai` there, and set "
            "SAYSO_VAP_PYTHON to its python."
        )
    given = settings.vap_options
    rate = 12.5 if given.get("model_type") == "normal-ver2" else 10
    return Vap(settings.vap_python.expanduser(), {"lang": "en", "frame_rate": rate} | given)
