"""Trains the fast planner's tagger on the example frames and writes its weights."""

import argparse
import json
import os
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, Dataset
from transformers.utils import cached_file

import prompts
from agent.intent import tagging
from agent.intent.clause_steps import steps_of
from agent.intent.frames import frames
from agent.intent.tagging import Clause, Labels, Units
from agent.models.encoder import metadata_of
from training.network import Network, learned
from training.requests import NOT_ACTIONS, Requests
from training.workspaces import imagined_names

HELD_OUT_ONE_IN = 40
EXAMPLES_PER_GROUP = 1500
ADAPTER_RATE, HEAD_RATE = 6e-4, 2.5e-3
WEIGHTS = {"everyday": 12, "natural": 2, "knowledge": 3, "reach": 3}
CALIBRATION_EXAMPLES = 4000
MASKED_SHARE = 0.03
IGNORED = -100


class Example(NamedTuple):
    units: Units
    clauses: list[Clause]
    text: str


def draw(count: int, seed: int, tokenizer: Tokenizer, *, held_out: bool) -> Iterator[Example]:
    random = Random(seed)
    sources = []
    for language in "en", "zh":
        own = [
            frame
            for name, group in frames(language).items()
            for frame in group * WEIGHTS.get(name.partition("_")[0], 1)
            if held_out == (name != "everyday" and not zlib.crc32(frame.encode()) % HELD_OUT_ONE_IN)
        ]
        sources.append(Requests(language, own, random))
    for _ in range(count):
        text, clauses = sources[random.random() < 0.34].next()
        names = imagined_names(text, clauses, random)
        yield Example(tagging.split(text, tokenizer, names), clauses, text)


def tensors(examples: list[Example], labels: Labels) -> list[Tensor]:
    def padded(rows: list[list[int]], filler: int) -> Tensor:
        width = max(map(len, rows))
        return torch.tensor([row + [filler] * (width - len(row)) for row in rows])

    units = [example.units for example in examples]
    encoded = [labels.encode(example.units, example.clauses) for example in examples]
    return [
        padded([u.token_ids for u in units], 1),
        padded([[1] * len(u.token_ids) for u in units], 0),
        padded([u.tokens for u in units], 0),
        padded([u.spellings for u in units], 0),
        padded([u.shapes for u in units], 0),
        padded([u.mentions for u in units], 0),
        torch.tensor([len(u.tokens) for u in units]),
        padded([intents for intents, _ in encoded], IGNORED),
        padded([slots for _, slots in encoded], IGNORED),
    ]


class Groups(Dataset[list[list[Tensor]]]):
    """Fresh examples every time, in batches of like length so that little is padding."""

    def __init__(self, examples: int, batch_tokens: int, tokenizer: Tokenizer, labels: Labels):
        self._count = max(1, examples // EXAMPLES_PER_GROUP)
        self._batch_tokens, self._tokenizer, self._labels = batch_tokens, tokenizer, labels

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: int) -> list[list[Tensor]]:
        seed = self._count * 10**6 + number
        batches: list[list[Example]] = [[]]
        for example in by_length(draw(EXAMPLES_PER_GROUP, seed, self._tokenizer, held_out=False)):
            if len(batches[-1]) * len(example.units.token_ids) > self._batch_tokens:
                batches.append([])
            batches[-1].append(example)
        Random(seed).shuffle(batches)
        return [tensors(batch, self._labels) for batch in batches]


def by_length(examples: Iterable[Example]) -> list[Example]:
    return sorted(examples, key=lambda example: len(example.units.token_ids))


def fit(
    network: Network, groups: Groups, labels: Labels, mask_id: int, device: str, pace: float
) -> None:
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    adapters = [parameter for parameter in network.encoder.parameters() if parameter.requires_grad]
    head = dict(network.head.named_parameters())
    matrices = [head.pop(name) for name in list(head) if ".weight_" in name]
    rates = [{"params": adapters, "lr": ADAPTER_RATE}, {"params": matrices, "lr": HEAD_RATE}]
    optimizers = [
        torch.optim.Muon(rates, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(head.values(), HEAD_RATE, weight_decay=0.05, fused=True),
    ]
    peaks = [(own, pace * own["lr"]) for optimizer in optimizers for own in optimizer.param_groups]
    workers = min(12, (os.cpu_count() or 1) - 2) if device == "cuda" else 0
    network.train()
    started = time.monotonic()
    for number, group in enumerate(DataLoader(groups, batch_size=None, num_workers=workers)):
        losses = []
        for step, batch in enumerate(group):
            done = (number + (step + 0.5) / len(group)) / len(groups)
            for own, peak in peaks:
                own["lr"] = peak * min(done / 0.03, 1, (1 - done) / 0.6)
            ids, mask, tokens, spellings, *rest, intents, slots = (t.to(device) for t in batch)
            # Hiding tokens makes the tagger lean on the whole sentence, as new wording needs.
            hidden = (torch.rand(ids.shape, device=device) < MASKED_SHARE) & (ids > 3)
            unknown = hidden.gather(1, tokens) | (torch.rand(tokens.shape, device=device) < 0.15)
            ids, spellings = ids.masked_fill(hidden, mask_id), spellings.masked_fill(unknown, 0)
            scores = network(ids, mask, tokens, spellings, *rest)
            halves = scores.transpose(1, 2).tensor_split([2 * len(labels.intents)], dim=1)
            loss = cross_entropy(halves[0], intents) + cross_entropy(halves[1], slots)
            network.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(trained, 1.0)
            for optimizer in optimizers:
                optimizer.step()
            losses.append(loss.detach())
        mean, seconds = torch.stack(losses).mean().item(), time.monotonic() - started
        print(f"{number + 1}/{len(groups)}  loss {mean:.3f}  {seconds:.0f} s", flush=True)


def calibrate(
    network: Network, examples: list[Example], labels: Labels, device: str
) -> NDArray[Any]:
    """Logistic regression from the measures of doubt to being right, on frames never trained on."""
    network.eval()
    examples = by_length(examples)
    doubts, right = [], []
    for at in range(0, len(examples), 25):
        batch = examples[at : at + 25]
        with torch.no_grad():
            scores = (
                network(*(part.to(device) for part in tensors(batch, labels)[:-2])).cpu().numpy()
            )
        for (units, truth, text), own in zip(batch, scores, strict=True):
            clauses, doubt = labels.decode(units, own[: len(units.extents)])
            doubts.append([*doubt, 1])
            right.append(steps_of(text, clauses) == steps_of(text, truth))
    features, wanted = np.array(doubts), np.array(right)
    weights = np.zeros(features.shape[1])
    for _ in range(25):  # Newton's method
        odds = 1 / (1 + np.exp(-features @ weights))
        curvature = (features.T * odds * (1 - odds)) @ features + np.eye(len(weights))
        weights += np.linalg.solve(curvature, features.T @ (wanted - odds) - weights)
    print(f"held-out frames: {wanted.mean():.1%} planned exactly right")
    for low, high in (0, 0.3), (0.3, 0.6), (0.6, 0.8), (0.8, 0.9), (0.9, 1):
        if (band := (odds > low) & (odds <= high)).any():
            print(f"confidence {low}-{high}: {band.mean():.0%}, {wanted[band].mean():.0%} right")
    return weights


def labels_of(clauses: list[Clause]) -> Labels:
    pairs = Counter((clause.intent, span.slot) for clause in clauses for span in clause.spans)
    intents = sorted({clause.intent for clause in clauses})
    actions = [intent for intent in intents if intent not in NOT_ACTIONS]
    # A slot that is seen only once or twice is a slip in a frame.
    takes = {it: sorted(s for (i, s), n in pairs.items() if i == it and n > 2) for it in actions}
    return Labels(intents, ["", *sorted({slot for _, slot in pairs})], takes)


def main() -> None:
    cli = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    cli.add_argument("--examples", type=int, default=450_000)
    cli.add_argument("--batch-tokens", type=int, default=1800)
    cli.add_argument("--base", default=tagging.BASE_MODEL, help="a hub name or a folder")
    cli.add_argument(
        "--out", type=Path, default=Path(prompts.__file__).with_name("tagger.safetensors")
    )
    cli.add_argument("--start-from", type=Path, help="earlier weights to go on from")
    cli.add_argument("--pace", type=float, default=1, help="scales the learning rates")
    cli.add_argument("--layers", type=int, default=9, help="how many of the encoder's to keep")
    cli.add_argument(
        "--bfloat16", action="store_true", help="faster where the processor has it, else far slower"
    )
    options = cli.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    tokenizer = Tokenizer.from_file(str(cached_file(options.base, "tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    held_out = list(draw(CALIBRATION_EXAMPLES, -1, tokenizer, held_out=True))
    sample = [*held_out, *draw(12_000, -2, tokenizer, held_out=False)]
    labels = labels_of([clause for example in sample for clause in example.clauses])
    precision = torch.bfloat16 if options.bfloat16 else torch.float32
    network = Network(options.base, options.layers, labels, precision)
    if options.start_from:
        its_labels = Labels(**json.loads(metadata_of(options.start_from)["labels"]))
        network.start_from(load_file(options.start_from), its_labels)
    network.to(device)
    groups = Groups(options.examples, options.batch_tokens, tokenizer, labels)
    fit(network, groups, labels, tokenizer.get_vocab()["<mask>"], device, options.pace)
    weights = learned(network) | {"calibration": calibrate(network, held_out, labels, device)}
    save_file(
        weights, options.out, {"labels": json.dumps(vars(labels)), "layers": str(options.layers)}
    )


if __name__ == "__main__":
    main()
