"""`python -m bench command`: from the end of a recording to the proposed change."""

import io
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from agent.runtime import Runtime
from bench import report
from bench.everyday import COMMANDS, FILES, Effect, is_right, proposed
from bench.inputs import WARM_UP, sample, synthesised
from bench.ollama_planner import EXAMPLES, OllamaPlanner
from bench.ollama_server import QUANTIZATION, own_ollama
from bench.recognisers import RECOGNISERS, Transcribe, described
from bench.scratch import first_turn, load_models, scratch_runtime
from bench.timing import interleaved


class Proposal(NamedTuple):
    heard: str
    effects: list[Effect]


def run(options: Namespace) -> None:
    texts = sample(list(COMMANDS), options)
    recordings = [synthesised(text) for text in texts]
    with scratch_runtime(FILES) as runtime, ExitStack() as stack:
        systems: dict[str, Callable[[bytes], Proposal]] = {}
        planner = None
        for name in options.systems:
            if name == "sayso":
                load_models(runtime)
                systems[name] = partial(_sayso, runtime)
            else:
                planner = planner or OllamaPlanner(
                    stack.enter_context(own_ollama(runtime.settings))
                )
                systems[name] = partial(_peer, RECOGNISERS[name](runtime, options.beams), planner)
        reset = planner.keep_only_the_prefix if planner else lambda: None
        runs = interleaved(systems, recordings, synthesised(WARM_UP), reset)
    report.heading(
        "From a recording to the proposed change",
        runtime.settings,
        described(runtime.settings, options.beams),
        f"Ollama: {runtime.settings.local_model}, {QUANTIZATION}, loaded, with a JSON schema and a "
        f"cached prompt of the file names and {len(EXAMPLES)} examples",
        f"{len(texts)} model-written commands that generate no text, spoken by Piper",
    )
    rows = []
    for name, own in runs.items():
        pairs = zip(own.outputs, texts, strict=True)
        right = report.share(is_right(made.effects, COMMANDS[text]) for made, text in pairs)
        label = name if name == "sayso" else f"{name} + Ollama"
        rows.append({"System": label, **report.speed(name, runs), "Right change": right})
    report.table(rows)
    report.save(options.json, [{"text": text, "expected": COMMANDS[text]} for text in texts], runs)


def _sayso(runtime: Runtime, audio: bytes) -> Proposal:
    result = first_turn(runtime, audio=io.BytesIO(audio))
    return Proposal(result.user_text, proposed(result))


def _peer(transcribe: Transcribe, planner: OllamaPlanner, audio: bytes) -> Proposal:
    heard = transcribe(audio).strip()
    return Proposal(heard, planner.plan(heard))
