"""A recording, handed out frame by frame as a live stream would bring it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from agent.audio.decoding import SAMPLE_RATE, BadAudio, Samples, check_length, frames_of
from agent.audio.vad import FRAME_SAMPLES

CHUNKS_PER_SECOND = 200


class Frame(NamedTuple):
    time_ms: float
    """How much of the recording had arrived when the resampler gave this frame's last sample."""
    user: Samples
    other: Samples


@dataclass(frozen=True)
class Recording:
    rate: int
    samples: Samples
    """By channel, at the file's own rate."""

    @classmethod
    def read(cls, path: Path) -> Recording:
        try:
            with path.open("rb") as file, frames_of(file) as frames:
                if not (first := next(frames, None)):
                    raise BadAudio("It holds no sound.")
                if (channels := first.layout.nb_channels) > 2:
                    raise BadAudio(f"It has {channels} channels, and only one or two are read.")
                rate, pcm = first.sample_rate, bytearray()
                converter = av.AudioResampler("s16", first.layout, rate)
                for frame in chain([first], frames, [None]):
                    pcm += b"".join(it.to_ndarray().tobytes() for it in converter.resample(frame))
                    check_length(len(pcm) / 2 / channels / rate)
        except BadAudio as error:
            raise BadAudio(f"{path.name}: {error}") from error
        return cls(rate, np.frombuffer(pcm, np.int16).reshape(-1, channels).T)

    @property
    def duration_ms(self) -> float:
        return float(1000 * self.samples.shape[1] / self.rate)

    def frames(self, channel: int, *, user_only: bool, start_ms: float = 0) -> Iterator[Frame]:
        """Each channel has a resampler of its own, which is never flushed."""
        both = [channel] if user_only or len(self.samples) == 1 else [channel, 1 - channel]
        resamplers = {own: av.AudioResampler("s16", "mono", SAMPLE_RATE) for own in both}
        step, total = self.rate // CHUNKS_PER_SECOND, self.samples.shape[1]
        held = np.zeros((len(both), 0), np.int16)
        for at in range(int(np.ceil(start_ms * self.rate / 1000)), total, step):
            new = [
                self._through(it, self.samples[own, at : at + step])
                for own, it in resamplers.items()
            ]
            held = np.concatenate([held, new], axis=1)
            if held.shape[1] >= FRAME_SAMPLES:
                frame, held = np.split(held, [FRAME_SAMPLES], axis=1)
                other = frame[1] if both[1:] else np.zeros_like(frame[0])
                yield Frame(1000 * min(at + step, total) / self.rate, frame[0], other)

    def _through(self, resampler: av.AudioResampler, samples: Samples) -> Samples:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples)[None], "s16", "mono")
        frame.sample_rate = self.rate
        pcm = b"".join(it.to_ndarray().tobytes() for it in resampler.resample(frame))
        return np.frombuffer(pcm, np.int16)


def sha256_of(*files: Path) -> str:
    digests = []
    for file in files:
        with file.open("rb") as opened:
            digests.append(hashlib.file_digest(opened, "sha256"))
    whole = (
        digests[0] if len(digests) == 1 else hashlib.sha256(b"".join(it.digest() for it in digests))
    )
    return whole.hexdigest()
