"""A synthetic two-channel call with its labels."""

import io
import wave
from functools import cache

import numpy as np

from agent.audio.decoding import SAMPLE_RATE, decode, resampled
from tests.speech import spoken

# Words, channel, the pause after them, and whether a reply may come then.
TURNS = [
    ("I would like to ask about", 0, 0.9, 0),
    ("my gas bill, please.", 0, 1.0, 1),
    ("What is your name?", 1, 1.0, 1),
]


@cache
def call(rate):
    """The samples by channel, and a point 250 ms into each pause."""
    channels, points = np.zeros((2, rate // 4), np.int16), []
    for words, channel, pause, may_reply in TURNS:
        speech = resampled(decode(io.BytesIO(spoken(words))), SAMPLE_RATE, rate)
        speech = speech[: np.flatnonzero(np.abs(speech) > 500)[-1]]
        points.append(
            (round(1000 * (channels.shape[1] + len(speech)) / rate) + 250, may_reply, channel)
        )
        part = np.zeros((2, len(speech) + int(pause * rate)), np.int16)
        part[channel, : len(speech)] = speech
        channels = np.concatenate([channels, part], axis=1)
    return channels, points


def write_call(folder, name="call.wav"):
    """Gives the points file."""
    channels, points = call(8000)
    with wave.open(str(folder / name), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(channels.T.tobytes())
    rows = "".join(f"{name},{ms},{may_reply},{channel},mine\n" for ms, may_reply, channel in points)
    (folder / "points.csv").write_text(f"file,decision_ms,may_reply,channel,note\n{rows}")
    return folder / "points.csv"
