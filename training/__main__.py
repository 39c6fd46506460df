"""Trains the fast planner's tagger on the example frames and writes its weights."""

import argparse
import json
import os
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from transformers.utils import cached_file

import prompts
from agent.intent import tagging
from agent.intent.frames import frames
from agent.intent.tagging import Clause, Labels, Units
from training.network import Network
from training.requests import Requests

HELD_OUT_ONE_IN = 20
BATCHES_PER_GROUP = 4
LEARNING_RATE = 1e-3
MASKED_SHARE = 0.06
IGNORED = -100

Example = tuple[Units, list[Clause]]


def draw(count: int, seed: int, tokenizer: Tokenizer, *, held_out: bool) -> Iterator[Example]:
    random = Random(seed)
    sources = []
    for language in "en", "zh":
        every = (frame for group in frames(language).values() for frame in group)
        own = [f for f in every if (zlib.crc32(f.encode()) % HELD_OUT_ONE_IN == 0) == held_out]
        sources.append(Requests(language, own, random))
    for _ in range(count):
        text, clauses = sources[random.random() < 0.36].next()
        yield tagging.split(text, tokenizer), clauses


def tensors(examples: list[Example], labels: Labels) -> list[Tensor]:
    def padded(rows: list[list[int]], filler: int) -> Tensor:
        width = max(map(len, rows))
        return torch.tensor([row + [filler] * (width - len(row)) for row in rows])

    units = [units for units, _ in examples]
    encoded = [labels.encode(*example) for example in examples]
    return [
        padded([u.token_ids for u in units], 1),
        padded([[1] * len(u.token_ids) for u in units], 0),
        padded([u.tokens for u in units], 0),
        padded([u.places for u in units], 0),
        padded([intents for intents, _ in encoded], IGNORED),
        padded([slots for _, slots in encoded], IGNORED),
    ]


class Groups(Dataset[list[list[Tensor]]]):
    """Fresh examples every time, sorted by length so that little is padding."""

    def __init__(self, count: int, batch: int, tokenizer: Tokenizer, labels: Labels) -> None:
        self._count, self._batch, self._tokenizer, self._labels = count, batch, tokenizer, labels

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, seed: int) -> list[list[Tensor]]:
        drawn = draw(self._batch * BATCHES_PER_GROUP, seed, self._tokenizer, held_out=False)
        examples = sorted(drawn, key=lambda example: len(example[0].token_ids))
        starts = range(0, len(examples), self._batch)
        return [tensors(examples[at : at + self._batch], self._labels) for at in starts]


def fit(network: Network, groups: Groups, labels: Labels, mask_id: int, device: str) -> None:
    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(learned, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, len(groups) * BATCHES_PER_GROUP, pct_start=0.06
    )
    workers = min(12, (os.cpu_count() or 1) - 2) if device == "cuda" else 0
    network.train()
    started = time.monotonic()
    for number, group in enumerate(DataLoader(groups, batch_size=None, num_workers=workers)):
        for batch in Random(number).sample(group, len(group)):
            ids, mask, tokens, places, intents, slots = (part.to(device) for part in batch)
            # Hiding tokens makes the tagger lean on the whole sentence, as new wording needs.
            hidden = (torch.rand(ids.shape, device=device) < MASKED_SHARE) & (ids > 3)
            with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
                scores = network(ids.masked_fill(hidden, mask_id), mask, tokens, places)
            halves = scores.tensor_split([2 * len(labels.intents)], dim=-1)
            loss = torch.stack(
                [
                    nn.functional.cross_entropy(half.transpose(1, 2), truth)
                    for half, truth in zip(halves, (intents, slots), strict=True)
                ]
            ).sum()
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(learned, 1.0)
            optimizer.step()
            schedule.step()
        if number % 100 == 0:
            seconds = time.monotonic() - started
            print(f"{number}/{len(groups)}  loss {loss.item():.3f}  {seconds:.0f} s", flush=True)


def calibrate(
    network: Network, examples: list[Example], labels: Labels, device: str
) -> NDArray[Any]:
    """Logistic regression from the measures of doubt to being right, on frames never trained on."""
    network.eval()
    doubts, right = [], []
    for at in range(0, len(examples), 100):
        batch = examples[at : at + 100]
        with torch.no_grad():
            scores = (
                network(*(part.to(device) for part in tensors(batch, labels)[:4])).cpu().numpy()
            )
        for (units, truth), own in zip(batch, scores, strict=True):
            clauses, doubt = labels.decode(units, own[: len(units.extents)])
            doubts.append([*doubt, 1])
            right.append(
                [(c.intent, c.spans) for c in clauses] == [(c.intent, c.spans) for c in truth]
            )
    features, wanted = np.array(doubts), np.array(right)
    weights = np.zeros(features.shape[1])
    for _ in range(25):  # Newton's method
        odds = 1 / (1 + np.exp(-features @ weights))
        curvature = (features.T * odds * (1 - odds)) @ features + np.eye(len(weights))
        weights += np.linalg.solve(curvature, features.T @ (wanted - odds) - weights)
    print(f"held-out frames: {wanted.mean():.1%} tagged exactly right")
    for low, high in (0, 0.3), (0.3, 0.6), (0.6, 0.8), (0.8, 0.9), (0.9, 1):
        if (band := (odds > low) & (odds <= high)).any():
            print(
                f"confidence {low}-{high}: {band.mean():.1%} of all, {wanted[band].mean():.1%} right"
            )
    return weights


def main() -> None:
    cli = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    cli.add_argument("--examples", type=int, default=600_000)
    cli.add_argument("--batch", type=int, default=128)
    cli.add_argument("--base", default=tagging.BASE_MODEL, help="a hub name or a folder")
    cli.add_argument(
        "--out", type=Path, default=Path(prompts.__file__).with_name("tagger.safetensors")
    )
    options = cli.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    tokenizer = Tokenizer.from_file(str(cached_file(options.base, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    held_out = list(draw(6000, -1, tokenizer, held_out=True))
    sample = [*held_out, *draw(30_000, -2, tokenizer, held_out=False)]
    clauses = [clause for _, own in sample for clause in own]
    labels = Labels(
        sorted({clause.intent for clause in clauses}),
        ["", *sorted({span.slot for clause in clauses for span in clause.spans})],
    )
    network = Network(options.base, labels).to(device)
    count = max(1, options.examples // (options.batch * BATCHES_PER_GROUP))
    groups = Groups(count, options.batch, tokenizer, labels)
    fit(network, groups, labels, tokenizer.token_to_id("<mask>"), device)
    weights = network.learned() | {"calibration": calibrate(network, held_out, labels, device)}
    save_file(weights, options.out, {"labels": json.dumps(vars(labels))})


if __name__ == "__main__":
    main()
