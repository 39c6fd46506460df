"""Smart Turn v3, which judges the sound of the last eight seconds."""

import shutil
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from faster_whisper.feature_extractor import FeatureExtractor

from agent.audio.decoding import SAMPLE_RATE, to_floats
from agent.audio.vad import FRAME_SAMPLES
from agent.engines import Engines
from agent.models.store import ModelStore
from agent.settings import Settings
from agent.turn_end.protocol import Ending, Pause, TurnDetector
from executors.errors import SaysoError

FILE = "smart-turn-v3.2-cpu.onnx"
WINDOW_SAMPLES = 8 * SAMPLE_RATE
# Its makers call it 200 ms into a pause, and end the turn after 3 s whatever it said.
TRAILING_SAMPLES = SAMPLE_RATE // 5 - FRAME_SAMPLES
GIVES_UP_SECONDS = 3


class SmartTurn(TurnDetector):
    def __init__(self, settings: Settings) -> None:
        self._model = settings.smart_turn_model, settings.models
        self._features = FeatureExtractor()

    def judge(self, pause: Pause) -> Ending:
        padded = np.pad(to_floats(pause.speech), (WINDOW_SAMPLES, TRAILING_SAMPLES))
        audio = padded[-WINDOW_SAMPLES:]
        audio = (audio - audio.mean()) / np.sqrt(audio.var() + 1e-7)
        inputs = {"input_features": self._features(audio, padding=0)[None].astype(np.float32)}
        # The output is named `logits`, but is a probability.
        finished = float(_session(_file(*self._model)).run(None, inputs)[0].item())
        return lambda silence: 1 if silence >= GIVES_UP_SECONDS else finished

    def weights(self) -> list[Path]:
        return [_file(*self._model)]


def _file(name: str, models: Path) -> Path:
    def copy(source: Path, target: Path) -> None:
        shutil.copyfile(source / FILE, target / FILE)

    if not name.endswith(".onnx"):
        return ModelStore(models).prepare(name, "onnx", copy, [FILE]) / FILE
    if not Path(name).is_file():
        raise SaysoError(f"SAYSO_SMART_TURN_MODEL: there is no {name}.")
    return Path(name)


@cache
def _session(file: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def build(settings: Settings, engines: Engines) -> TurnDetector:
    return SmartTurn(settings)
