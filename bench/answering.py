"""How soon a spoken request is answered aloud, and whether a pause in it does harm."""

import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from random import Random
from statistics import median

import numpy as np

from agent.audio.decoding import SAMPLE_RATE
from agent.jobs import ms_since
from agent.results import TurnResult
from agent.runtime import Runtime
from agent.settings import Settings
from bench import report
from bench.caller import Caller, speech_in
from bench.everyday import COMMANDS, FILES, is_right, proposed
from bench.inputs import WARM_UP, sample, synthesised
from bench.scratch import first_turn, load_models, scratch_runtime

USUAL_SILENCE_MS = 640
QUESTIONS = [
    "Why is the sky blue?",
    "What is the capital of Australia?",
    "How long should I boil an egg?",
    "What is a prime number?",
    "Who wrote Pride and Prejudice?",
    "How do bees make honey?",
    "What does a compiler do?",
    "Can you give me a tip for sleeping better?",
]
ON_THE_MINUTES = {
    "When is the launch?": "second week of May",
    "Why was the launch moved?": "payment provider",
    "Who will rewrite the help pages?": "Support",
    "When do the testers join?": "April",
    "What do the minutes say about advertising?": "stays as it is",
    "What does the next meeting decide?": "pricing",
    "When is the boiler service due?": "March",
    "How much is the rent?": "900",
}


def first_audio(address: str, settings: Settings, options: Namespace) -> None:
    rows = []
    with scratch_runtime(FILES) as peer:
        transcribe = None
        if not options.alone:
            from bench.recognisers import RECOGNISERS  # only the peers need torch

            load_models(peer)
            transcribe = RECOGNISERS["faster-whisper"](peer, 5)
        for kind, texts in ("Commands", list(COMMANDS)), ("Chat", QUESTIONS):
            # The usual stack plans with its model too, but a question needs no plan.
            peer.reconfigure(planner="llm" if kind == "Commands" else "fast")
            own, others, right = [], [], []
            for text in [WARM_UP, *sample(texts, options)]:
                waited_ms, result = _asked_aloud(address, text)
                own.append(waited_ms)
                chats = [step.intent for step in result.steps] == ["general_chat"]
                right.append(
                    is_right(proposed(result), COMMANDS[text]) if text in COMMANDS else chats
                )
                if transcribe:
                    others.append(_in_sequence(peer, transcribe, synthesised(text)))
            row = {"Requests": kind, **report.spread(own[1:]), "Right": report.share(right[1:])}
            if others:
                row["In sequence"] = report.duration(median(others[1:]))
                row["÷ Sayso's"] = f"{median(others[1:]) / median(own[1:]):.1f}x"
            rows.append(row)
    report.heading(
        "From the last speech sample to the first audio of the answer",
        settings,
        "Model-written requests, spoken by Piper",
        f"In sequence: {USUAL_SILENCE_MS} ms of silence, faster-whisper's defaults, the model's "
        "whole plan or reply, then the whole speech, on the same weights",
    )
    report.table(rows)


def from_documents(address: str, settings: Settings, options: Namespace) -> None:
    texts = [WARM_UP, *sample(list(ON_THE_MINUTES), options)]
    timed = [_asked_aloud(address, text) for text in texts][1:]
    right = (
        ON_THE_MINUTES[text] in result.answer_text
        for text, (_, result) in zip(texts[1:], timed, strict=True)
    )
    report.heading(
        "From a question's end to the first audio of its quote", settings, "Spoken by Piper"
    )
    report.table([{**report.spread([ms for ms, _ in timed]), "Right": report.share(right)}])


def _asked_aloud(address: str, text: str) -> tuple[float, TurnResult]:
    """The milliseconds until the first audio, and the result."""
    with closing(Caller(address)) as caller:
        ended = caller.say(speech_in(synthesised(text)))
        waited_ms = 1000 * ((caller.await_first("audio", ended) or np.inf) - ended)
        caller.await_first("turn.result", ended)
        return waited_ms, caller.results()[-1]


def _in_sequence(peer: Runtime, transcribe: Callable[[bytes], str], recording: bytes) -> float:
    assert peer.engines.voice
    started = time.perf_counter()
    result = first_turn(peer, text=transcribe(recording))
    peer.engines.voice.get().speak(result.answer_text, "en")
    return USUAL_SILENCE_MS + ms_since(started)


def pauses(address: str, settings: Settings, options: Namespace) -> None:
    """A command counts only if it comes out right when said in one go."""
    random = Random(options.seed)
    fluent = [text for text in COMMANDS if _comes_out_right(address, text, [text], 0)]
    cuts = [(text, at) for text in fluent for at in range(1, len(text.split()))]
    outcomes = {}
    for text, at in sample(cuts, options):
        halves = [" ".join(text.split()[:at]) + ",", " ".join(text.split()[at:])]
        outcomes[" … ".join(halves)] = _comes_out_right(
            address, text, halves, random.uniform(0.5, 1.2)
        )
    report.heading(
        "A pause of 0.5 to 1.2 s in a command",
        settings,
        f"The {len(fluent)} of {len(COMMANDS)} commands that come out right without a pause, cut "
        "between two words",
        *(f"Wrong or split: {said}" for said, is_right in outcomes.items() if not is_right),
    )
    report.table([{"Wrong or split": report.share(not right for right in outcomes.values())}])


def _comes_out_right(address: str, text: str, parts: list[str], pause_seconds: float) -> bool:
    gap = np.zeros(int(pause_seconds * SAMPLE_RATE), np.int16)
    sounds = [sound for part in parts for sound in (gap, speech_in(synthesised(part)))]
    with closing(Caller(address)) as caller:
        caller.await_first("turn.result", caller.say(np.concatenate(sounds[1:])), seconds=6)
        results = caller.results()
    return len(results) == 1 and is_right(proposed(results[0]), COMMANDS[text])
