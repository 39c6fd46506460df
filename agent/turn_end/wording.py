"""Reads from a turn's last words how likely it is to be over: the base encoder, with adapters."""

import re
from importlib.resources import files
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

import prompts
from agent.intent.script import plain
from agent.models.encoder import Encoder, fetch_adapted
from agent.models.store import ModelStore
from agent.settings import Settings

WEIGHTS = Path(str(files("prompts").joinpath("turn_end.safetensors")))
MOST_WORDS = 24
_WORD = re.compile(r"[一-鿿]|[^\W_一-鿿]+(?:'[a-z]+)?")


def words_of(text: str) -> list[str]:
    return _WORD.findall(plain(text[-600:]).replace("’", "'"))


def dangles(text: str) -> bool:
    """Whether it breaks off. A question may well end in "for" or "about"."""
    ending = plain(text[-40:]).rstrip(" .。,，")
    if text.rstrip().endswith(("...", "…", "-", "、", ":", "：")):
        return True
    return any(
        f" {ending}".endswith(" " * word.isascii() + word) for word in prompts.lines("dangling.txt")
    )


def as_read(text: str) -> str:
    """Only a question mark is kept, since Whisper closes half a sentence with a full stop too."""
    words = re.sub(r"(?<=[一-鿿]) (?=[一-鿿])", "", " ".join(words_of(text)[-MOST_WORDS:]))
    return words + "?" * text.rstrip().endswith(("?", "？"))


class Wording:
    def __init__(self, folder: Path) -> None:
        self._encoder = Encoder(folder)
        weights = load_file(WEIGHTS).items()
        self.head = {
            name: it.astype(np.float32) for name, it in weights if not name.startswith("encoder.")
        }
        self.log_odds("warm up")

    def log_odds(self, text: str) -> float:
        ids = self._encoder.tokenizer.encode(as_read(text)).ids[-500:]
        last = self._encoder.states([ids])[0, -1]
        return float(self.head["words.weight"][0] @ last + self.head["words.bias"][0])


def fetch(settings: Settings, store: ModelStore) -> Path:
    return fetch_adapted(settings.planner_model, WEIGHTS, store)


def build(settings: Settings, store: ModelStore) -> Wording:
    return Wording(fetch(settings, store))
