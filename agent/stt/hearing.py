"""From an audio file to its transcript: decode, keep the speech, recognise it piece by piece."""

from collections.abc import Sequence
from typing import IO

import numpy as np

from agent.audio.decoding import Samples, decode
from agent.audio.vad import speech_pieces
from agent.foreground import foreground
from agent.jobs import Job
from agent.results import Transcript
from agent.stt.protocol import Recogniser, TakesSeveral

# More would be little quicker, and would keep another session's command waiting for longer.
SECONDS_AT_ONCE = 120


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
    groups = in_groups(pieces, recogniser)
    for number, group in enumerate(groups):
        if len(groups) > 1:
            job.report(f"Transcribing part {number + 1} of {len(groups)}", number / len(groups))
        with job.timing("asr_ms"):
            heard.append(recognise_all(group, recogniser, languages, hints, job))
    return joined(heard)


def in_groups(pieces: Sequence[Samples], recogniser: Recogniser) -> list[Sequence[Samples]]:
    size = max(1, int(SECONDS_AT_ONCE / recogniser.max_seconds))
    return [pieces[at : at + size] for at in range(0, len(pieces), size)]


def recognise_all(
    pieces: Sequence[Samples],
    recogniser: Recogniser,
    languages: Sequence[str],
    hints: Sequence[str],
    job: Job,
) -> Transcript:
    job.stop_if_cancelled()
    if isinstance(recogniser, TakesSeveral):
        return recogniser.recognise_together(pieces, languages, hints, job)
    return joined([recogniser.recognise(piece, languages, hints, job) for piece in pieces])


def joined(parts: Sequence[Transcript]) -> Transcript:
    heard = [part for part in parts if any(character.isalnum() for character in part.text)]
    if not heard:
        return Transcript()
    return Transcript(
        text=" ".join(part.text for part in heard),
        language=max(heard, key=lambda part: len(part.text.encode())).language,
        words=[word for part in heard for word in part.words],
    )
