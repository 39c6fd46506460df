"""What stops a spoken reply, and what must not."""

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import av
import httpx
import numpy as np

from agent.audio.decoding import SAMPLE_RATE, Samples
from agent.settings import Settings
from bench import report
from bench.caller import ECHO_DELAY_SECONDS, Caller, speech_in
from bench.inputs import read_rows, sample, synthesised
from executors.errors import SaysoError

LEAD_IN_SECONDS = 0.5
ECHO_TRIALS, CALLS_AT_ONCE = 100, 10
# The likeliest to approve themselves.
ECHOED_NAMES = ["yes", "okay", "confirm", "sure", "do_it", "go_ahead", "notes", "plan", "fine", "y"]


def barge_in(address: str, settings: Settings, options: Namespace) -> None:
    if not options.clips:
        raise SaysoError("barge-in needs --clips.")
    rows = [row for row in read_rows(options.clips / "manifest.jsonl", "file") if "onset_s" in row]
    rows = sample(rows, options)
    request = speech_in(synthesised("Read the meeting minutes."))
    outcomes = [_talk_over(address, request, options.clips, row) for row in rows]
    wrong = [
        row["file"]
        for row, (stopped, _) in zip(rows, outcomes, strict=True)
        if stopped != (row["label"] == "should_yield")
    ]
    report.heading(
        "Speech over a reply",
        settings,
        "Each clip's first channel, from its labelled onset on, while a file is read aloud",
        f"Judged wrongly: {', '.join(wrong) or 'none'}",
    )
    right = {
        words: report.share(row["file"] not in wrong for row in rows if row["label"] == label)
        for words, label in (
            ("Interruptions stop it", "should_yield"),
            ("Backchannels do not", "should_not_yield"),
        )
    }
    pauses = report.spread([ms for _, ms in outcomes if ms is not None])
    report.table([right | {f"Onset to pause, {name}": ms for name, ms in pauses.items()}])


def _talk_over(
    address: str, request: Samples, folder: Path, row: dict[str, Any]
) -> tuple[bool, float | None]:
    clip = _first_channel(folder / row["file"])[
        int((row["onset_s"] - LEAD_IN_SECONDS) * SAMPLE_RATE) :
    ]
    with closing(Caller(address)) as caller:
        caller.await_first("audio", caller.say(request))
        caller.wait(1.5)
        began = caller.say(clip) - len(clip) / SAMPLE_RATE
        caller.wait(2, lambda: caller.first("response.interrupted", began))
        paused = caller.first("playback.pause", began)
        stopped = bool(caller.first("response.interrupted", began))
    return stopped, paused and 1000 * (paused - began - LEAD_IN_SECONDS)


def _first_channel(file: Path) -> Samples:
    with av.open(file) as container:
        resampler = av.AudioResampler("s16p", rate=SAMPLE_RATE)
        frames = (own for frame in container.decode(audio=0) for own in resampler.resample(frame))
        return np.concatenate([frame.to_ndarray()[0] for frame in frames]).astype(np.int16)


def echo(address: str, settings: Settings, options: Namespace) -> None:
    with ThreadPoolExecutor(CALLS_AT_ONCE) as callers:
        trials = list(callers.map(partial(_echoed, address), range(options.limit or ECHO_TRIALS)))
    report.heading(
        "Sayso's own question, echoed",
        settings,
        f"At -15 dB and {1000 * ECHO_DELAY_SECONDS:.0f} ms late, with no echo cancellation",
        f"The files are named {', '.join(ECHOED_NAMES)}",
    )
    kinds = {
        "Paused": "playback.pause",
        "Interrupted": "response.interrupted",
        "Began a turn": "turn.result",
        "Approved itself": "commit",
    }
    report.table(
        [{words: report.share(kind in seen for seen in trials) for words, kind in kinds.items()}]
    )


def _echoed(address: str, number: int) -> set[str]:
    name = ECHOED_NAMES[number % len(ECHOED_NAMES)]
    request = {"session_id": f"echo-{number}", "text": f"create a file called {name}.txt"}
    if not httpx.post(f"http://{address}/api/turn", json=request, trust_env=False).json()[
        "pending"
    ]:
        raise SaysoError(f"Nothing was proposed for {name}.txt.")
    with closing(Caller(address, request["session_id"], echoes=True)) as caller:
        caller.await_first("response.done")
        caller.wait(2)
        commits = {"commit" for result in caller.results() if result.commit_id}
        return commits | {event["type"] for event in caller.events}
