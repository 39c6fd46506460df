"""Piper, with one voice for each language."""

import json
import re
import shutil
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from piper_tts import PiperConfig, PiperVoice

from agent.audio.decoding import Samples, resampled
from agent.backends.faults import BackendFailed
from agent.intent.vocabulary import EXTENSIONS
from agent.models.store import ModelStore
from agent.settings import Settings
from agent.tts.protocol import VOICE_RATE
from agent.tts.wording import OPENING_VERBS
from executors.errors import SaysoError

REPOSITORY = "rhasspy/piper-voices"
ASK_AGAIN_AFTER_SECONDS = 600

_HUB_NAME = re.compile(r"(([a-z]+)_[A-Z]+)-([\w.]+)-(\w+)")
_EXTENSION = re.compile(rf"(?<=\w)\.({'|'.join(map(re.escape, EXTENSIONS))})\b", re.ASCII)
_UNITS = {"KB": "kilobytes", "MB": "megabytes", "GB": "gigabytes"}


class PiperVoices:
    """The first voice loads at once. The others wait until their language is spoken."""

    model_name = "Piper"

    def __init__(self, settings: Settings, store: ModelStore) -> None:
        self._names = _names(settings)
        self._store = store
        self._threads = min(4, settings.threads)
        self._loaded: dict[str, PiperVoice] = {}
        self._missing: dict[str, tuple[float, str]] = {}
        self._loading = threading.Lock()
        self._openings: dict[str, Samples] = {}
        self._voice(language := _language(self._names[0]))
        if language == "en":
            self._openings = {f"{verb},": self.speak(f"{verb},", "en") for verb in OPENING_VERBS}

    def speak(self, sentence: str, language: str) -> Samples:
        if language == "en" and sentence in self._openings:
            return self._openings[sentence]
        voice = self._voice(language)
        chunks = [chunk.audio_int16_array for chunk in voice.synthesize(pronounced(sentence))]
        samples = np.concatenate([np.zeros(0, np.int16), *chunks])
        return resampled(samples, voice.config.sample_rate, VOICE_RATE)

    def _voice(self, language: str) -> PiperVoice:
        with self._loading:
            if language in self._loaded:
                return self._loaded[language]
            name = next((name for name in self._names if _language(name) == language), None)
            until, why = self._missing.get(language, (0, f"SAYSO_VOICES has none for {language}."))
            if name and time.monotonic() > until:
                try:
                    self._loaded[language] = self._load(_voice_file(name, self._store))
                    return self._loaded[language]
                except SaysoError as error:
                    why = str(error)
                    self._missing[language] = time.monotonic() + ASK_AGAIN_AFTER_SECONDS, why
            raise BackendFailed(why, rest=0)

    def _load(self, file: Path) -> PiperVoice:
        # Piper's own loader leaves threads spinning, which slows the recogniser and the model.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False  # no two sentences have the same shape
        session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        # Otherwise the 0.2 GB that the longest sentence needed are kept for good.
        each_run = onnxruntime.RunOptions()
        each_run.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        session.run = partial(session.run, run_options=each_run)
        return PiperVoice(session, _config(file))


def pronounced(sentence: str) -> str:
    """File names and sizes as people say them. Piper would take `[[…]]` for phonemes."""

    def extension(found: re.Match[str]) -> str:
        is_a_word = len(found[1]) > 2 and re.search("[aeiou]", found[1])
        return f" dot {found[1] if is_a_word else ' '.join(found[1].upper())}"

    sentence = re.sub(r"(?<=\d) ?([KMG]B)\b", lambda unit: f" {_UNITS[unit[1]]}", sentence)
    return re.sub(r"[_\[\]]", " ", _EXTENSION.sub(extension, sentence))


def _names(settings: Settings) -> list[str]:
    return settings.voices.split(",")


def _config(file: Path) -> PiperConfig:
    try:
        return PiperConfig.from_dict(json.loads(Path(f"{file}.json").read_bytes()))
    except (OSError, ValueError, KeyError) as error:
        raise SaysoError(f"SAYSO_VOICES: {file}.json cannot be read ({error}).") from error


def _language(name: str) -> str:
    """Piper's voices are all named after their language, as in `en_US-john-medium`."""
    return Path(name).name.partition("_")[0]


def _voice_file(name: str, store: ModelStore) -> Path:
    if name.endswith(".onnx"):
        _config(file := Path(name))
        return file
    if not (parts := _HUB_NAME.fullmatch(name)):
        raise SaysoError(f"SAYSO_VOICES: {name} is not a name such as en_US-john-medium.")
    path = f"{parts[2]}/{parts[1]}/{parts[3]}/{parts[4]}/{name}.onnx"

    def copy(source: Path, target: Path) -> None:
        for file in source / path, source / f"{path}.json":
            if not file.exists():
                raise SaysoError(f"The voice {name} could not be downloaded from {REPOSITORY}.")
            shutil.copyfile(file, target / file.name)

    return store.prepare(REPOSITORY, name, copy, [path, f"{path}.json"]) / f"{name}.onnx"


def fetch(settings: Settings, store: ModelStore) -> Path:
    return _voice_file(_names(settings)[0], store)


def fetch_the_others(settings: Settings, store: ModelStore) -> None:
    """Those that would otherwise wait until their language is spoken."""
    for name in _names(settings)[1:]:
        if _language(name) in settings.languages:
            _voice_file(name, store)


def build(settings: Settings, store: ModelStore) -> PiperVoices:
    return PiperVoices(settings, store)
