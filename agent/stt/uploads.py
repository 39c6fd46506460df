"""What the speech services share: the upload's format, and which of their models transcribe."""

import io
import re
from collections.abc import Iterable
from typing import Any

import av

from agent.audio.decoding import SAMPLE_RATE, Samples

BITS_PER_SECOND = 32_000
# About 1.2 MB: far below the services' 25 MB, and quick to send on a slow line.
UPLOAD_SECONDS = 300


def upload(speech: Samples) -> tuple[str, bytes, str]:
    """Opus in Ogg, with the name and type by which the services recognise the format."""
    file = io.BytesIO()
    with av.open(file, "w", format="ogg") as container:
        # The user waits for the encoder, so it runs at low effort.
        effort = {"compression_level": "3"}
        stream = container.add_stream("libopus", SAMPLE_RATE, effort, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = BITS_PER_SECOND
        frame = av.AudioFrame.from_ndarray(speech[None], format="s16", layout="mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return "speech.ogg", file.getvalue(), "audio/ogg"


def speech_models(listed: Iterable[Any]) -> list[str]:
    """A server whose names say nothing of their use has all its models listed."""
    names = sorted(model.id for model in listed)
    return [name for name in names if re.search("whisper|transcribe", name.lower())] or names
