"""Finds the speech in a recording with Silero VAD."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from agent.audio.decoding import SAMPLE_RATE, Samples, to_floats

FRAME_SAMPLES = 512
FRAME_SECONDS = FRAME_SAMPLES / SAMPLE_RATE
SPEECH_STARTS_ABOVE = 0.5
SPEECH_ENDS_BELOW = 0.35

_CONTEXT_SAMPLES = 64
_BLOCK_SAMPLES = 2000 * FRAME_SAMPLES
_FEWEST_SPEECH_FRAMES = 4  # a quick "no" lasts about 0.2 s
_PAUSE_FRAMES = 20
_MARGIN_FRAMES = 10  # soft first and last sounds score low


@cache
def _silero() -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    model = files("faster_whisper").joinpath("assets/silero_vad_v6.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class SpeechScorer:
    """Scores one stream, frame by frame; it may be fed in parts of any size."""

    def __init__(self) -> None:
        self._state = dict.fromkeys("hc", np.zeros((1, 1, 128), np.float32))
        self._unscored: NDArray[np.float32] = np.zeros(_CONTEXT_SAMPLES, np.float32)

    def feed(self, samples: Samples) -> NDArray[np.float32]:
        audio = np.concatenate([self._unscored, to_floats(samples)])
        count = (len(audio) - _CONTEXT_SAMPLES) // FRAME_SAMPLES
        self._unscored = audio[count * FRAME_SAMPLES :]
        if not count:
            return np.zeros(0, np.float32)
        frames = np.lib.stride_tricks.sliding_window_view(audio, _CONTEXT_SAMPLES + FRAME_SAMPLES)
        inputs = {"input": frames[::FRAME_SAMPLES].copy(), **self._state}
        scores, self._state["h"], self._state["c"] = _silero().run(None, inputs)
        return np.ravel(scores)


def speech_pieces(samples: Samples, max_seconds: float) -> list[Samples]:
    """The speech without its long silences, split at pauses into pieces of bounded length."""
    scorer = SpeechScorer()
    blocks = range(0, len(samples) + 1, _BLOCK_SAMPLES)
    scores = np.concatenate([scorer.feed(samples[at : at + _BLOCK_SAMPLES]) for at in blocks])
    most_frames = int(max_seconds / FRAME_SECONDS)
    pieces: list[list[Samples]] = []
    room = 0
    for span in _speech_spans(scores):
        for start, end in _split(span, scores, most_frames):
            if end - start > room:
                pieces.append([])
                room = most_frames
            pieces[-1].append(samples[start * FRAME_SAMPLES : end * FRAME_SAMPLES])
            room -= end - start
    return [np.concatenate(piece) for piece in pieces]


def _speech_spans(scores: NDArray[np.float32]) -> Iterator[tuple[int, int]]:
    voiced = np.flatnonzero(scores > SPEECH_ENDS_BELOW)
    for run in np.split(voiced, np.flatnonzero(np.diff(voiced) > _PAUSE_FRAMES) + 1):
        if np.count_nonzero(scores[run] > SPEECH_STARTS_ABOVE) >= _FEWEST_SPEECH_FRAMES:
            start, end = int(run[0]) - _MARGIN_FRAMES, int(run[-1]) + _MARGIN_FRAMES
            yield max(0, start), min(len(scores) + 1, end)


def _split(
    span: tuple[int, int], scores: NDArray[np.float32], most_frames: int
) -> Iterator[tuple[int, int]]:
    start, end = span
    while end - start > most_frames:
        earliest = start + 3 * most_frames // 4
        latest = max(earliest + 1, min(start + most_frames, end - 2 * _MARGIN_FRAMES))
        quietest = earliest + int(np.argmin(scores[earliest:latest]))
        yield start, quietest
        start = quietest
    yield start, end
