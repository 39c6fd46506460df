"""The base encoder with low-rank adapters and the tagging layer, in torch."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import BertModel

from agent.intent.tagging import PLACES_IN_TOKEN, Labels

RANK = 48


class Adapted(nn.Module):
    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Parameter(torch.randn(RANK, base.in_features) / base.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(base.out_features, RANK))

    def forward(self, states: Tensor) -> Tensor:
        return nn.functional.linear(states, self.base.weight + self.up @ self.down, self.base.bias)


class Network(nn.Module):
    def __init__(self, base: str, labels: Labels) -> None:
        super().__init__()
        self.encoder = BertModel.from_pretrained(base, add_pooling_layer=False, dtype=torch.float32)
        self.encoder.requires_grad_(False)
        for name, module in list(self.encoder.named_modules()):
            if isinstance(module, nn.Linear):
                self.encoder.set_submodule(name, Adapted(module))
        self.head = nn.Linear(self.encoder.config.hidden_size, PLACES_IN_TOKEN * labels.count)

    def forward(self, ids: Tensor, mask: Tensor, tokens: Tensor, places: Tensor) -> Tensor:
        """Label scores for each unit."""
        states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        scores: Tensor = self.head(states).unflatten(-1, (PLACES_IN_TOKEN, -1)).float()
        rows = torch.arange(len(ids), device=ids.device)[:, None]
        # The first place is the common one; the others learn only their difference from it.
        return scores[rows, tokens, 0] + scores[rows, tokens, places] * (places > 0)[..., None]

    def learned(self) -> dict[str, NDArray[Any]]:
        return {
            name.removeprefix("encoder."): parameter.detach().cpu().numpy().astype(np.float16)
            for name, parameter in self.named_parameters()
            if parameter.requires_grad
        }
