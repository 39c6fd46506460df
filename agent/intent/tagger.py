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
from agent.intent.head import label_scores
from agent.intent.mentions import Names
from agent.intent.tagging import Clause, Labels
from agent.models.store import ModelStore
from agent.settings import Settings

WEIGHTS = Path(str(files("prompts").joinpath("tagger.safetensors")))

Tagged = tuple[list[Clause], float]


class Tagger:
    def __init__(self, tuned: Path, base: Path, threads: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(tuned / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tuned, self._base = (
            ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=min(2, threads))
            for folder in (tuned, base)
        )
        self._labels = Labels(**json.loads(_fact("labels")))
        self._head = {
            name.removeprefix("head."): tensor.astype(np.float32)
            for name, tensor in load_file(WEIGHTS).items()
            if not name.startswith("encoder.")
        }
        self._last: tuple[str, Names, Tagged] = "", {}, ([], 0)
        self.tag("list my files", {})

    def tag(self, text: str, names: Names) -> Tagged:
        """The request's clauses, and the probability that the plan that they make is right."""
        # A conversation tags in the pause what its turn then tags again.
        if (last := self._last)[:2] != (text, names):
            last = self._last = text, names, self._tagged(text, names)
        return last[2]

    def _tagged(self, text: str, names: Names) -> Tagged:
        units = tagging.split(text, self._tokenizer, names)
        if not units.extents:
            return [], 0
        states = np.array(self._tuned.forward_batch([units.token_ids]).last_hidden_state)[0]
        clauses, doubts = self._labels.decode(units, label_scores(self._head, states, units))
        return clauses, tagging.confidence(doubts, self._head["calibration"])

    def meanings(self, phrases: list[str]) -> NDArray[np.float32]:
        """Unit vectors from the untuned encoder, which knows that groceries are shopping."""
        ids = [encoding.ids[:32] for encoding in self._tokenizer.encode_batch(phrases)]
        states = np.array(self._base.forward_batch(ids).last_hidden_state)
        means = np.stack(
            [own[: len(row)].mean(axis=0) for own, row in zip(states, ids, strict=True)]
        )
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))


def _fact(name: str) -> str:
    with safe_open(WEIGHTS, "np") as weights:
        return str(weights.metadata()[name])


def fetch(settings: Settings, store: ModelStore) -> tuple[Path, Path]:
    def convert(source: Path, target: Path, *, tuned: bool) -> None:
        from agent.models.ct2 import convert_bert

        if tuned:
            convert_bert(source, target, load_file(WEIGHTS), int(_fact("layers")))
        else:
            convert_bert(source, target, {})

    version = hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:12]
    name = settings.planner_model
    return (
        store.prepare(name, f"tagger-{version}", partial(convert, tuned=True)),
        store.prepare(name, "int8", partial(convert, tuned=False)),
    )


def build(settings: Settings, store: ModelStore) -> Tagger:
    return Tagger(*fetch(settings, store), settings.threads)
