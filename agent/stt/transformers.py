"""Any speech model that the transformers pipeline runs, on a GPU where torch finds one."""

import copy
import importlib.util
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from agent.audio.decoding import SAMPLE_RATE, Samples, to_floats
from agent.backends.faults import BackendFailed
from agent.jobs import Job
from agent.models.store import WEIGHT_FILES, ModelStore
from agent.results import Transcript
from agent.settings import CHECKOUT, Settings
from executors.errors import SaysoError


class PipelineRecogniser:
    max_seconds = 29

    def __init__(self, model: str, settings: Settings) -> None:
        import torch
        import transformers

        torch.set_num_threads(settings.threads)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._pipeline = transformers.pipeline(
            "automatic-speech-recognition",
            model,
            device="cpu" if settings.device == "cpu" else None,
        )
        self._one_at_a_time = Lock()

    def recognise(
        self, speech: Samples, languages: Sequence[str], hints: Sequence[str], job: Job
    ) -> Transcript:
        audio = to_floats(speech)
        try:
            with self._one_at_a_time:
                language = self._language(audio, languages)
                told = {"language": language, "task": "transcribe", "num_beams": 1}
                reply = self._pipeline(
                    {"raw": audio, "sampling_rate": SAMPLE_RATE},
                    **({"generate_kwargs": told} if language else {}),
                )
        except RuntimeError as error:  # how torch reports a full or lost GPU
            raise BackendFailed(f"The model failed: {error}") from error
        return Transcript(text=reply["text"].strip(), language=language)

    def _language(self, audio: Any, languages: Sequence[str]) -> str:
        """The likeliest of the user's languages; empty for a model that cannot be told one."""
        model = self._pipeline.model
        config = copy.copy(getattr(model, "generation_config", None))
        if not getattr(config, "is_multilingual", False) or config is None:
            return ""
        if unknown := [code for code in languages if f"<|{code}|>" not in config.lang_to_id]:
            raise SaysoError(f"SAYSO_LANGUAGES: the model does not know the code {unknown[0]}.")
        if len(languages) == 1:
            return languages[0]
        config.lang_to_id = {code: config.lang_to_id[f"<|{code}|>"] for code in languages}
        features = self._pipeline.feature_extractor(
            audio, sampling_rate=SAMPLE_RATE, return_tensors="pt"
        ).input_features.to(model.device, model.dtype)
        token = int(model.detect_language(features, generation_config=config)[0])
        return next(code for code in languages if config.lang_to_id[code] == token)


def fetch(settings: Settings, store: ModelStore) -> Path:
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise SaysoError(f"The transformers extra is missing. Install it: {_install_command()}")
    if (folder := Path(settings.transformers_model)).is_absolute() and folder.is_dir():
        return folder

    def keep(source: Path, target: Path) -> None:
        """Nothing is converted; going through the store gives progress and offline starts."""
        shutil.copytree(source, target, copy_function=shutil.copyfile, dirs_exist_ok=True)

    files = (*WEIGHT_FILES, "*.txt", "*.model")
    return store.prepare(settings.transformers_model, "transformers", keep, files)


def _install_command() -> str:
    wanted = f'-e "{CHECKOUT}[transformers]"' if CHECKOUT else 'torch "transformers>=5"'
    if importlib.util.find_spec("pip"):
        return f'"{sys.executable}" -m pip install {wanted}'
    return f'uv pip install --python "{sys.executable}" {wanted}'


def build(settings: Settings, store: ModelStore) -> PipelineRecogniser:
    return PipelineRecogniser(str(fetch(settings, store)), settings)
