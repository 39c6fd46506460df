"""Reads a Hugging Face checkpoint folder with NumPy alone."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from executors.errors import SaysoError


class Checkpoint:
    def __init__(self, folder: Path, model_type: str, prefix: str = "") -> None:
        """Tensors whose names start with `prefix` go by the rest of their name."""
        self.folder = folder
        self._files: dict[str, tuple[Path, str]] = {}
        for file in folder.glob("*.safetensors"):
            with safe_open(file, "np") as weights:
                self._files |= {
                    key.removeprefix(prefix): (file, key) for key in list(weights.keys())
                }
        if not self._files:
            raise SaysoError(f"{folder} holds no safetensors weights.")
        self.config = self.json("config.json")
        if (found := self.config.get("model_type")) != model_type:
            raise SaysoError(f"{folder} holds a {found} model; only {model_type} is converted.")

    def json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except (OSError, ValueError) as error:
            raise SaysoError(f"The model's {name} cannot be read: {error}") from error

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        # Opened per tensor, so that a large file's pages do not pile up in memory.
        file, key = self._files[name]
        with safe_open(file, "np") as weights:
            return np.asarray(weights.get_tensor(key), np.float32)

    def vocabulary(self) -> list[str]:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokens = map(tokenizer.id_to_token, range(self.config["vocab_size"]))
        # The empty token must survive: CTranslate2 tells multilingual Whisper models by it.
        return [f"<unused{i}>" if token is None else token for i, token in enumerate(tokens)]
