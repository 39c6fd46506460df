"""From an audio file to its transcript: decode, keep the speech, recognise it piece by piece."""

from collections.abc import Sequence
from typing import IO

import numpy as np

from agent.audio.decoding import Samples, decode
from agent.audio.vad import speech_pieces
from agent.foreground import foreground
from agent.jobs import Job
from agent.results import Transcript
from agent.stt.protocol import Recogniser


@foreground()
def hear(
    audio: IO[bytes] | Samples,
    recogniser: Recogniser,
    languages: Sequence[str],
    hints: Sequence[str],
    job: Job,
) -> Transcript:
    with job.timing("vad_ms"):
        samples = audio if isinstance(audio, np.ndarray) else decode(audio)
        pieces = speech_pieces(samples, recogniser.max_seconds)
    job.mark("vad_done")
    heard: list[Transcript] = []
    for number, piece in enumerate(pieces):
        job.stop_if_cancelled()
        if len(pieces) > 1:
            job.report(f"Transcribing part {number + 1} of {len(pieces)}", number / len(pieces))
        with job.timing("asr_ms"):
            heard.append(recogniser.recognise(piece, languages, hints, job))
    return joined(heard)


def joined(parts: Sequence[Transcript]) -> Transcript:
    heard = [part for part in parts if any(character.isalnum() for character in part.text)]
    if not heard:
        return Transcript()
    return Transcript(
        text=" ".join(part.text for part in heard),
        language=max(heard, key=lambda part: len(part.text.encode())).language,
        words=[word for part in heard for word in part.words],
    )
