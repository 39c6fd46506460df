"""The learned step and slot tagger: the base encoder with Sayso's adapters merged in."""

import hashlib
import json
from functools import partial
from importlib.resources import files
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from agent.intent import tagging
from agent.intent.tagging import PLACES_IN_TOKEN, Clause, Labels
from agent.models.store import ModelStore
from agent.settings import Settings

WEIGHTS = Path(str(files("prompts").joinpath("tagger.safetensors")))


class Tagger:
    def __init__(self, tuned: Path, base: Path, threads: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(tuned / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tuned, self._base = (
            ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=min(2, threads))
            for folder in (tuned, base)
        )
        with safe_open(WEIGHTS, "np") as weights:
            self._labels = Labels(**json.loads(weights.metadata()["labels"]))
            self._matrix, self._bias, self._calibration = (
                weights.get_tensor(name).astype(np.float32)
                for name in ("head.weight", "head.bias", "calibration")
            )
        self.tag("list my files")

    def tag(self, text: str) -> tuple[list[Clause], float]:
        """The request's clauses, and the probability that all of them are exactly right."""
        units = tagging.split(text, self._tokenizer)
        if not units.extents:
            return [], 0
        states = np.array(self._tuned.forward_batch([units.token_ids]).last_hidden_state)[0]
        scores = (states @ self._matrix.T + self._bias).reshape(len(states), PLACES_IN_TOKEN, -1)
        later = scores[units.tokens, units.places] * (np.array(units.places) > 0)[:, None]
        clauses, doubts = self._labels.decode(units, scores[units.tokens, 0] + later)
        return clauses, tagging.confidence(doubts, self._calibration)

    def meanings(self, phrases: list[str]) -> NDArray[np.float32]:
        """Unit vectors from the untuned encoder, which knows that groceries are shopping."""
        ids = [encoding.ids[:32] for encoding in self._tokenizer.encode_batch(phrases)]
        states = np.array(self._base.forward_batch(ids).last_hidden_state)
        means = np.stack(
            [own[: len(row)].mean(axis=0) for own, row in zip(states, ids, strict=True)]
        )
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))


def fetch(settings: Settings, store: ModelStore) -> tuple[Path, Path]:
    def convert(source: Path, target: Path, *, tuned: bool) -> None:
        from agent.models.ct2 import convert_bert

        convert_bert(source, target, load_file(WEIGHTS) if tuned else {})

    version = hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:12]
    name = settings.planner_model
    return (
        store.prepare(name, f"tagger-{version}", partial(convert, tuned=True)),
        store.prepare(name, "int8", partial(convert, tuned=False)),
    )


def build(settings: Settings, store: ModelStore) -> Tagger:
    return Tagger(*fetch(settings, store), settings.threads)
