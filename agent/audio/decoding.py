"""Turns any audio file that FFmpeg knows into 16 kHz mono samples."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from executors.errors import SaysoError

SAMPLE_RATE = 16_000
MAX_HOURS = 3
MAX_AUDIO_BYTES = 2_000_000_000

Samples = NDArray[np.int16]


class BadAudio(SaysoError):
    pass


def decode(file: IO[bytes]) -> Samples:
    pcm = bytearray()
    with frames_of(file) as frames:
        for frame in _resampled(frames):
            pcm += frame.to_ndarray().tobytes()
            check_length(len(pcm) / 2 / SAMPLE_RATE)
    return np.frombuffer(pcm, np.int16)


@contextmanager
def frames_of(file: IO[bytes]) -> Iterator[Iterator[av.AudioFrame]]:
    """Goes by the content alone; a file's name and extension are never consulted."""
    if not file.read(1):
        raise BadAudio("The audio file is empty. Record or upload it again.")
    file.seek(0)
    try:
        # With no protocol allowed, a playlist cannot make FFmpeg open other files or URLs.
        options = {"protocol_whitelist": "none"}
        with av.open(file, "r", options=options) as container:
            if not container.streams.audio:
                raise BadAudio("The file has no audio track.")
            check_length((container.duration or 0) / av.time_base)
            yield _frames(container)
    except (av.FFmpegError, ValueError) as error:
        raise BadAudio(
            f"The file is not audio that can be read ({getattr(error, 'strerror', error)}). "
            "Use a format such as wav, mp3, m4a, ogg, flac or webm."
        ) from error


def to_floats(samples: Samples) -> NDArray[np.float32]:
    return samples.astype(np.float32) / np.float32(32768)


def resampled(samples: Samples, rate: int, new_rate: int) -> Samples:
    if not len(samples):
        return samples
    frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
    frame.sample_rate = rate
    resampler = av.AudioResampler("s16", "mono", new_rate)
    frames = [*resampler.resample(frame), *resampler.resample(None)]
    return np.frombuffer(b"".join(frame.to_ndarray().tobytes() for frame in frames), np.int16)


def check_length(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise BadAudio(f"The recording is longer than the limit of {MAX_HOURS} hours. Split it.")


def _resampled(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    resampler, shape = av.AudioResampler("s16", "mono", SAMPLE_RATE), None
    for frame in frames:
        # Joined files change rate or channels midway, and a resampler takes only one shape.
        if shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
            yield from resampler.resample(None)
            resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
        yield from resampler.resample(frame)
    yield from resampler.resample(None)


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """Skips damaged packets as players do, unless nothing else is left."""
    damage, decoded = None, False
    for packet in container.demux(container.streams.audio[0]):
        try:
            for frame in packet.decode():
                decoded = True
                yield frame
        except av.InvalidDataError as error:
            damage = error
    if damage and not decoded:
        raise damage
