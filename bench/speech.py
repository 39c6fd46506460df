"""`python -m bench speech`: speed and errors of speech recognition."""

import io
import json
import re
import wave
from argparse import Namespace
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import jiwer
import numpy as np
from huggingface_hub import hf_hub_download
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

from agent.audio.decoding import SAMPLE_RATE, decode
from agent.intent.script import language_of, plain
from bench import report
from bench.everyday import COMMANDS
from bench.inputs import WARM_UP, read_rows, sample, synthesised
from bench.recognisers import RECOGNISERS, described
from bench.scratch import scratch_runtime
from bench.timing import interleaved
from executors.errors import SaysoError

LONGEST_SECONDS = 8

Clip = dict[str, Any]


def run(options: Namespace) -> None:
    clips, recordings, about = _clips(options)
    with scratch_runtime({}) as runtime:
        systems = {name: RECOGNISERS[name](runtime, options.beams) for name in options.systems}
        runs = interleaved(systems, recordings, synthesised(WARM_UP))
    title, judge = ("No speech", _invented) if options.nonspeech else ("Speech to text", _errors)
    facts = described(runtime.settings, options.beams), f"{len(clips)} {about}"
    report.heading(title, runtime.settings, *facts)
    report.table(
        [
            {"System": name, **report.speed(name, runs), **judge(clips, own.outputs)}
            for name, own in runs.items()
        ]
    )
    report.save(options.json, clips, runs)


def _clips(options: Namespace) -> tuple[list[Clip], list[bytes], str]:
    if options.folder and options.nonspeech:
        raise SaysoError("Give either FOLDER or --nonspeech FOLDER.")
    if not (folder := options.folder or options.nonspeech):
        texts = sample(list(COMMANDS), options)
        clips = [{"text": text} for text in texts]
        return clips, [synthesised(text) for text in texts], "commands spoken by Piper"
    rows = read_rows(folder / "manifest.jsonl", "file", "duration_s")
    if options.minutes:
        return _one_recording(
            folder, sample([it for it in rows if it.get("text")], options), options.minutes
        )
    usable = [row for row in rows if options.nonspeech or row["duration_s"] < LONGEST_SECONDS]
    clips = sample(usable, options)
    seconds = sum(float(clip["duration_s"]) for clip in clips) / len(clips)
    about = f"clips of {folder.name} (seed {options.seed}), {seconds:.1f} s on average"
    return clips, [(folder / clip["file"]).read_bytes() for clip in clips], about


def _one_recording(
    folder: Path, rows: list[Clip], minutes: int
) -> tuple[list[Clip], list[bytes], str]:
    """Clips of one loudness with pauses between them, begun again if they run out."""
    texts, recording = [], io.BytesIO()
    with wave.open(recording, "wb") as writer:
        writer.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for row in cycle(rows):
            if writer.getnframes() >= 60 * minutes * SAMPLE_RATE:
                break
            samples = decode(io.BytesIO((folder / row["file"]).read_bytes())).astype(float)
            levelled = (samples * 16_000 / np.abs(samples).max()).astype("<i2")
            writer.writeframes(np.pad(levelled, (0, SAMPLE_RATE // 2)).tobytes())
            texts.append(row["text"])
    about = f"recording of {minutes} minutes: {len(rows)} clips of {folder.name}, over and over"
    return [{"text": " ".join(texts)}], [recording.getvalue()], about


def _errors(clips: Sequence[Clip], heard: Sequence[str]) -> dict[str, str]:
    spellings = Path(hf_hub_download("openai/whisper-tiny", "normalizer.json")).read_bytes()
    measures = {
        "en": ("Word errors", jiwer.wer, EnglishTextNormalizer(json.loads(spellings))),
        "zh": ("Character errors", jiwer.cer, lambda text: re.sub(r"[\W_]", "", plain(text))),
    }
    columns = {}
    for language, (title, rate, normalise) in measures.items():
        pairs = [
            (normalise(clip["text"]), normalise(text))
            for clip, text in zip(clips, heard, strict=True)
            if clip.get("text") and language_of(clip["text"], "en") == language
        ]
        if pairs:
            errors = rate([said for said, _ in pairs], [text for _, text in pairs])
            columns[f"{title}, {len(pairs)} clips"] = f"{errors:.1%}"
    return columns


def _invented(clips: Sequence[Clip], heard: Sequence[str]) -> dict[str, str]:
    groups: dict[str, list[bool]] = {}
    for clip, text in zip(clips, heard, strict=True):
        title = "Text from possible voices" if clip.get("may_contain_voice") else "Text from noise"
        groups.setdefault(title, []).append(any(character.isalnum() for character in text))
    return {title: report.share(groups[title]) for title in sorted(groups)}
