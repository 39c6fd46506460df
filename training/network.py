"""The tagger in torch: the base encoder with low-rank adapters, then a two-way LSTM over units.

`agent/intent/head.py` runs the same head with NumPy.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import BertModel

from agent.intent.mentions import MARKS
from agent.intent.tagging import LSTM_LAYERS, SHAPES, SPELLINGS, Labels

RANK = 24
UNTOUCHED_LAYERS = 3  # they mostly spell words, and skipping them shortens the backward pass
SPELLING_WIDTH = 48
WIDTH = 160


class Adapted(nn.Module):
    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Parameter(torch.randn(RANK, base.in_features) / base.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(base.out_features, RANK))

    def forward(self, states: Tensor) -> Tensor:
        adapted: Tensor = self.base(states) + states @ self.down.T @ self.up.T
        return adapted


def adapted_encoder(base: str, layers: int, precision: torch.dtype) -> BertModel:
    encoder = BertModel.from_pretrained(
        base,
        add_pooling_layer=False,
        num_hidden_layers=layers,
        attention_probs_dropout_prob=0,
        hidden_dropout_prob=0,
        attn_implementation="eager",  # twice as fast on a CPU, for sentences this short
        dtype=precision,
    )
    encoder.requires_grad_(False)
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Linear) and int(name.split(".")[2]) >= UNTOUCHED_LAYERS:
            encoder.set_submodule(name, Adapted(module))
    return encoder


def learned(network: nn.Module) -> dict[str, NDArray[Any]]:
    return {
        name.removeprefix("encoder."): parameter.detach().cpu().numpy().astype(np.float16)
        for name, parameter in network.named_parameters()
        if parameter.requires_grad
    }


class Head(nn.Module):
    def __init__(self, encoder_width: int, labels: Labels) -> None:
        super().__init__()
        self.spelling = nn.Embedding(SPELLINGS, SPELLING_WIDTH)
        self.shape = nn.Embedding(SHAPES, SPELLING_WIDTH)
        self.mention = nn.Embedding(MARKS, SPELLING_WIDTH, padding_idx=0)
        nn.init.normal_(self.spelling.weight, std=0.02)
        widths = [encoder_width + SPELLING_WIDTH] + [2 * WIDTH] * (LSTM_LAYERS - 1)
        self.onward, self.backward = (
            nn.ModuleList(nn.LSTM(width, WIDTH, batch_first=True) for width in widths)
            for _ in range(2)
        )
        self.out = nn.Linear(2 * WIDTH, labels.count)
        self.dropout = nn.Dropout(0.1)

    def forward(
        self, states: Tensor, spellings: Tensor, shapes: Tensor, mentions: Tensor, lengths: Tensor
    ) -> Tensor:
        # Each row is reversed within its own length, so that padding never comes first.
        places = torch.arange(states.shape[1], device=states.device)
        mirror = (lengths[:, None] - 1 - places) % len(places)
        rows = torch.arange(len(states), device=states.device)[:, None]
        known = (spellings > 0)[..., None] * self.spelling(spellings)
        states = torch.cat([states, known + self.shape(shapes) + self.mention(mentions)], dim=-1)
        for depth, (onward, backward) in enumerate(zip(self.onward, self.backward, strict=True)):
            given = self.dropout(states)
            both = torch.cat([onward(given)[0], backward(given[rows, mirror])[0][rows, mirror]], -1)
            states = states + both if depth else both
        scores: Tensor = self.out(self.dropout(states))
        return scores


class Network(nn.Module):
    def __init__(self, base: str, layers: int, labels: Labels, precision: torch.dtype) -> None:
        super().__init__()
        self._precision = precision
        self._labels = labels
        self.encoder = adapted_encoder(base, layers, precision)
        self.head = Head(self.encoder.config.hidden_size, labels)

    def forward(self, ids: Tensor, mask: Tensor, tokens: Tensor, *of_units: Tensor) -> Tensor:
        """Label scores for each unit."""
        rows = torch.arange(len(ids), device=ids.device)[:, None]
        with torch.autocast(ids.device.type, torch.bfloat16, self._precision == torch.bfloat16):
            states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
            scores: Tensor = self.head(states[rows, tokens], *of_units).float()
        return scores

    def start_from(self, weights: dict[str, NDArray[Any]], labels: Labels) -> None:
        """`labels` are those of the earlier weights. Only new ones are learned afresh."""
        earlier = _rows(labels)
        for name, parameter in self.named_parameters():
            if (value := weights.get(name.removeprefix("encoder."))) is None:
                continue
            tensor = torch.tensor(value, dtype=torch.float32)
            if name.startswith("head.out."):
                for label, row in _rows(self._labels).items():
                    if label in earlier:
                        parameter.data[row] = tensor[earlier[label]]
            elif value.shape == parameter.shape:
                parameter.data = tensor


def _rows(labels: Labels) -> dict[str, slice]:
    names = [*labels.intents, *(f"[{slot}]" for slot in labels.slots)]
    return {name: slice(2 * at, 2 * at + 2) for at, name in enumerate(names)}
