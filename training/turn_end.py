"""Trains the turn detector on the model-written turns in `turns/`, and on example frames."""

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
from transformers import AutoTokenizer

from agent.audio.decoding import decode
from agent.intent.fillers import Filler
from agent.intent.frames import assemble, expand, frames
from agent.intent.tagging import BASE_MODEL
from agent.turn_end.prosody import FEATURES, sound_features
from agent.turn_end.wording import WEIGHTS, as_read, words_of
from bench.inputs import synthesised
from training.network import adapted_encoder, learned

LAYERS = 9
BATCH, RATE = 64, 1.5e-3
HELD_OUT_ONE_IN = 12
FRAMES_PER_LANGUAGE = 500
SPOKEN_TURNS = 200
# Whisper's question marks are neither complete nor always right.
KEEPS_QUESTION_MARK, INVENTS_ONE = 0.7, 0.04
MISHEARD_SHARE = 0.08


class Example(NamedTuple):
    text: str
    is_over: bool
    weight: float


class Network(nn.Module):
    def __init__(self, precision: torch.dtype) -> None:
        super().__init__()
        self._precision = precision
        self._tokenizer = AutoTokenizer.from_pretrained(BASE_MODEL)
        self.encoder = adapted_encoder(BASE_MODEL, LAYERS, precision)
        self.words = nn.Linear(self.encoder.config.hidden_size, 1)
        self.sound = nn.Linear(FEATURES, 1)

    def forward(self, batch: list[Example]) -> Tensor:
        given = self._tokenizer(
            [as_read(it.text) for it in batch], padding=True, return_tensors="pt"
        )
        with torch.autocast("cpu", torch.bfloat16, self._precision == torch.bfloat16):
            states = self.encoder(**given).last_hidden_state
        last = states[torch.arange(len(batch)), given["attention_mask"].sum(dim=1) - 1]
        log_odds: Tensor = self.words(last.float())[:, 0]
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


def balanced_accuracy(log_odds: Tensor, is_over: Tensor) -> float:
    return sum(float(((log_odds > 0) == it)[is_over == it].float().mean()) for it in (0, 1)) / 2


def fit_words(
    network: Network, turns: list[list[str]], held_out: list[Example], epochs: int, random: Random
) -> None:
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, RATE)
    for epoch in range(epochs):
        drawn = [it for turn in [*turns, *framed_turns(random)] for it in examples(turn, random)]
        drawn.sort(key=lambda it: len(it.text) + 25 * random.random())  # so that little is padding
        batches = [drawn[at : at + BATCH] for at in range(0, len(drawn), BATCH)]
        random.shuffle(batches)
        # Ends and pauses count alike, so that even odds give the best balanced accuracy.
        pauses, ends = (
            sum(it.weight for it in drawn if it.is_over == own) for own in (False, True)
        )
        for number, batch in enumerate(batches):
            done = (epoch + (number + 0.5) / len(batches)) / epochs
            optimizer.param_groups[0]["lr"] = RATE * min(done / 0.05, 1 - done)
            weights = torch.tensor(
                [it.weight * (pauses / ends if it.is_over else 1) for it in batch]
            )
            optimizer.zero_grad()
            torch.autograd.backward(
                binary_cross_entropy_with_logits(network(batch), truth(batch), weights)
            )
            nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
        with torch.no_grad():
            accuracy = balanced_accuracy(network(held_out), truth(held_out))
        print(f"epoch {epoch + 1}: {accuracy:.1%} on held-out turns", flush=True)


def truth(batch: list[Example]) -> Tensor:
    return torch.tensor([float(it.is_over) for it in batch])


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
        torch.autograd.backward(binary_cross_entropy_with_logits(sound(given)[:, 0], wanted))
        optimizer.step()
    print(f"sound alone: {balanced_accuracy(sound(given)[:, 0], wanted):.1%} on its training clips")


def main() -> None:
    cli = argparse.ArgumentParser(prog="python -m training.turn_end", description=__doc__)
    cli.add_argument("--epochs", type=int, default=3)
    cli.add_argument("--bfloat16", action="store_true", help="faster where the processor has it")
    cli.add_argument("--out", type=Path, default=WEIGHTS)
    options = cli.parse_args()
    torch.manual_seed(0)
    random, turns = Random(0), written_turns()
    random.shuffle(turns)
    split = len(turns) // HELD_OUT_ONE_IN
    held_out = [it for turn in turns[:split] for it in examples(turn, random) if it.weight == 1]
    network = Network(torch.bfloat16 if options.bfloat16 else torch.float32)
    fit_sound(
        network.sound, [it for it in turns if it[1:] and "".join(it).isascii()][:SPOKEN_TURNS]
    )
    network.sound.zero_grad()
    fit_words(network, turns[split:], held_out, options.epochs, random)
    save_file(learned(network), options.out, {"layers": str(LAYERS)})


if __name__ == "__main__":
    main()
