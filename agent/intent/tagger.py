"""The learned step and slot tagger: the base encoder with Sayso's adapters merged in."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from agent.intent import tagging
from agent.intent.head import label_scores
from agent.intent.mentions import Names
from agent.intent.tagging import Clause, Labels
from agent.models.encoder import Encoder, fetch_adapted, metadata_of
from agent.models.store import ModelStore
from agent.settings import Settings

WEIGHTS = Path(str(files("prompts").joinpath("tagger.safetensors")))

Tagged = tuple[list[Clause], float]


class Tagger:
    def __init__(self, folder: Path) -> None:
        self._encoder = Encoder(folder)
        self._labels = Labels(**json.loads(metadata_of(WEIGHTS)["labels"]))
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
        units = tagging.split(text, self._encoder.tokenizer, names)
        if not units.extents:
            return [], 0
        states = self._encoder.states([units.token_ids])[0]
        clauses, doubts = self._labels.decode(units, label_scores(self._head, states, units))
        return clauses, tagging.confidence(doubts, self._head["calibration"])


def fetch(settings: Settings, store: ModelStore) -> Path:
    return fetch_adapted(settings.planner_model, WEIGHTS, store)


def build(settings: Settings, store: ModelStore) -> Tagger:
    return Tagger(fetch(settings, store))
