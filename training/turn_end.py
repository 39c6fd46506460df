"""Trains the turn detector's head on the model-written turns in `turns/`, and on example frames."""

import argparse
import io
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from agent.audio.decoding import decode
from agent.intent.fillers import Filler
from agent.intent.frames import assemble, expand, frames
from agent.knowledge import embedder
from agent.models.store import ModelStore
from agent.settings import load_settings
from agent.turn_end.prosody import FEATURES, sound_features
from agent.turn_end.sayso import WEIGHTS
from agent.turn_end.wording import ENDINGS, word_features, words_of
from bench.inputs import synthesised

WIDTH = 32
HELD_OUT_ONE_IN = 10
FRAMES_PER_LANGUAGE = 500
SPOKEN_TURNS = 200
# Whisper's question marks are neither complete nor always right.
KEEPS_QUESTION_MARK, INVENTS_ONE = 0.7, 0.04
MISHEARD_SHARE = 0.08


class Example(NamedTuple):
    text: str
    is_over: bool
    weight: float


class Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.meanings = nn.Linear(width, WIDTH)
        self.marks = nn.EmbeddingBag(ENDINGS, WIDTH, mode="sum")
        nn.init.zeros_(self.marks.weight)
        self.out = nn.Linear(WIDTH, 1)
        self.sound = nn.Linear(FEATURES, 1)
        self.dropout = nn.Dropout(0.3)

    def forward(self, meanings: Tensor, marks: Tensor) -> Tensor:
        hidden = torch.relu(self.meanings(self.dropout(meanings)) + self.marks(marks))
        log_odds: Tensor = self.out(self.dropout(hidden))[:, 0]
        return log_odds


def written_turns() -> list[list[str]]:
    """Each as the stretches between its pauses."""
    files = sorted(Path(__file__).with_name("turns").glob("*.txt"))
    lines = (line for file in files for line in file.read_text("utf-8").splitlines())
    return [[part.strip() for part in line.split("|")] for line in lines if words_of(line)]


def framed_turns(random: Random) -> Iterator[list[str]]:
    for language in "en", "zh":
        pool = [
            frame for name in ("chat", "knowledge", "reach") for frame in frames(language)[name]
        ]
        for frame in random.sample(pool, FRAMES_PER_LANGUAGE):
            parts = expand(frame, Filler(language, random), random)
            yield [assemble(parts, " " * (language == "en"))[0]]


def examples(turn: list[str], random: Random) -> Iterator[Example]:
    """Each pause, as said and as misheard, and one place in mid-phrase."""

    def marked(words: list[str], asks: bool) -> str:
        return " ".join(words) + "?" * (
            random.random() < (KEEPS_QUESTION_MARK if asks else INVENTS_ONE)
        )

    everything = words_of(" ".join(turn))
    for count, last in enumerate(turn, 1):
        is_over, asks = count == len(turn), last.endswith(("?", "？"))
        yield Example(marked(words_of(" ".join(turn[:count])), asks), is_over, 1)
        heard = [
            random.choice(everything) if random.random() < MISHEARD_SHARE else word
            for word in words_of(" ".join(turn[random.randrange(count) : count]))
        ]
        yield Example(marked(heard, asks), is_over, 0.5)
    if len(everything) > 3:
        yield Example(
            marked(everything[: random.randrange(1, len(everything) - 1)], False), False, 0.4
        )


def balanced_loss(log_odds: Tensor, is_over: Tensor, weights: Tensor) -> Tensor:
    """Ends and pauses count alike, so that even odds give the best balanced accuracy."""
    totals = torch.where(is_over > 0, weights @ is_over, weights @ (1 - is_over))
    return binary_cross_entropy_with_logits(
        log_odds, is_over, weights / totals / 2, reduction="sum"
    )


def balanced_accuracy(log_odds: Tensor, is_over: Tensor) -> float:
    return sum(float(((log_odds > 0) == it)[is_over == it].float().mean()) for it in (0, 1)) / 2


def fit_words(
    turns: list[list[str]], held_out: list[list[str]], epochs: int, random: Random
) -> Head:
    settings = load_settings()
    encoder = embedder.build(settings, ModelStore(settings.models))

    def tensors(chosen: list[Example]) -> list[Tensor]:
        meanings, marks = zip(*(word_features(it.text, encoder) for it in chosen), strict=True)
        labels = torch.tensor([[it.is_over, it.weight] for it in chosen], dtype=torch.float32)
        return [torch.tensor(np.stack(meanings)), torch.tensor(marks), *labels.T]

    meanings, marks, is_over, weights = tensors(
        [it for turn in turns for it in examples(turn, random)]
    )
    *unseen, truth, _ = tensors(
        [it for turn in held_out for it in examples(turn, random) if it.weight == 1]
    )
    head = Head(meanings.shape[1])
    optimizer = torch.optim.AdamW(head.parameters(), 3e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs)
    for epoch in range(epochs):
        head.train()
        for batch in torch.randperm(len(marks)).tensor_split(len(marks) // 128):
            optimizer.zero_grad()
            loss = balanced_loss(
                head(meanings[batch], marks[batch]), is_over[batch], weights[batch]
            )
            torch.autograd.backward(loss)
            optimizer.step()
        schedule.step()
        print(f"epoch {epoch + 1}: {balanced_accuracy(head.eval()(*unseen), truth):.1%} held out")
    return head


def fit_sound(sound: nn.Linear, turns: list[list[str]]) -> None:
    """Piper says a stretch with a comma after it, and a turn's last with its full stop."""
    rows, labels = [], []
    for turn in turns:
        for text, is_over in (
            (f"{turn[-2]},", False),
            (turn[-1] + "." * (turn[-1][-1] != "?"), True),
        ):
            if not np.isnan(
                features := sound_features(decode(io.BytesIO(synthesised(text))))
            ).any():
                rows.append(features)
                labels.append(float(is_over))
    given, wanted = torch.tensor(np.stack(rows)), torch.tensor(labels)
    optimizer = torch.optim.Adam(sound.parameters(), 0.02)
    for _ in range(1000):
        optimizer.zero_grad()
        torch.autograd.backward(balanced_loss(sound(given)[:, 0], wanted, torch.ones(len(wanted))))
        optimizer.step()
    print(f"sound alone: {balanced_accuracy(sound(given)[:, 0], wanted):.1%} on its training clips")


def main() -> None:
    cli = argparse.ArgumentParser(prog="python -m training.turn_end", description=__doc__)
    cli.add_argument("--epochs", type=int, default=12)
    cli.add_argument("--out", type=Path, default=WEIGHTS)
    options = cli.parse_args()
    torch.manual_seed(0)
    random, turns = Random(0), written_turns()
    random.shuffle(turns)
    split = len(turns) // HELD_OUT_ONE_IN
    head = fit_words([*turns[split:], *framed_turns(random)], turns[:split], options.epochs, random)
    fit_sound(head.sound, [it for it in turns if it[1:] and "".join(it).isascii()][:SPOKEN_TURNS])
    save_file(
        {name: it.numpy().astype(np.float16) for name, it in head.state_dict().items()}, options.out
    )


if __name__ == "__main__":
    main()
