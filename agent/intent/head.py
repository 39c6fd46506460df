"""The tagger's head, a two-way LSTM over the encoder's states, in NumPy."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from agent.intent.tagging import LSTM_LAYERS, Units

Floats = NDArray[np.float32]


def label_scores(weights: Mapping[str, Floats], token_states: Floats, units: Units) -> Floats:
    own = weights["spelling.weight"][units.spellings] + weights["shape.weight"][units.shapes]
    own += weights["mention.weight"][units.mentions]
    states = np.hstack([token_states[units.tokens], own])
    for depth in range(LSTM_LAYERS):
        onward = _lstm(weights, f"onward.{depth}", states)
        both = np.hstack([onward, _lstm(weights, f"backward.{depth}", states[::-1])[::-1]])
        states = states + both if depth else both
    return np.asarray(states @ weights["out.weight"].T + weights["out.bias"])


def _lstm(weights: Mapping[str, Floats], name: str, inputs: Floats) -> Floats:
    of_input, of_state, *biases = (
        weights[f"{name}.{part}_l0"] for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    state = cell = np.zeros(of_state.shape[1], np.float32)
    states = []
    for driven in np.ascontiguousarray(inputs) @ of_input.T + sum(biases):
        gates = (driven + of_state @ state).reshape(4, -1)
        admit, keep, _, emit = 0.5 + 0.5 * np.tanh(0.5 * gates)
        cell = keep * cell + admit * np.tanh(gates[2])
        states.append(state := emit * np.tanh(cell))
    return np.stack(states)
