"""The workbench: hear a recording under its detectors' curves, and correct its labels."""

import io
import wave
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from agent.turnlab import reports
from agent.turnlab.points import Labels, Point
from agent.turnlab.policy import WAITS_MS
from agent.turnlab.recording import Recording
from agent.turnlab.timeline import Timeline, stored_in
from agent.ui.text import explained, show, show_problem, show_table, tag
from agent.ui.theme import asset
from executors.errors import SaysoError

PEAKS_PER_SECOND = 40
_COLOURS = "#0d9488", "#d97706", "#7c5cff", "#e11d74", "#2b83f6", "#65a30d"
_BUTTONS = {"flip": "Relabel", "add": "Add at playhead", "remove": "Delete", "save": "Save"}

_bench = st.components.v2.component(
    "workbench",
    html=(
        '<div class="sayso bench"><div class="tools">'
        + "".join(f'<button data-do="{name}">{words}</button>' for name, words in _BUTTONS.items())
        + '<span class="note" role="status"></span></div>'
        '<div class="strip"><svg></svg></div><div class="readout note"></div></div>'
    ),
    js=asset("workbench.js"),
    isolate_styles=False,
)


def turn_lab_page() -> None:
    given = st.text_input(
        "Results folder",
        key="results",
        bind="query-params",
    )
    if not (given := given.strip().strip("\"'")):
        show("note", "Compare turn detectors on your own labelled calls, then name DIR above.")
        st.code("sayso turns eval POINTS --out DIR", "text")
        return
    try:
        _workbench(Path(given).expanduser())
    except (SaysoError, OSError, RuntimeError) as error:
        show_problem(str(error), "warn")


def _workbench(results: Path) -> None:
    points_file, seed = reports.last_run(results)
    labels = Labels.read(points_file)
    stamps = [file.stat().st_mtime_ns for file in sorted(results.glob("*/*/score-timeline.json"))]
    comparison, timelines = _scored(labels, results, seed, (labels.sha256, stamps))
    with st.container(key="card-scores"):
        show(
            "head",
            tag("h2", "title", f"{comparison['mode']} scores"),
            tag("span", "note", points_file.name),
        )
        show_table(reports.table_rows(comparison))
    left, right = st.columns([2, 3])
    file = left.selectbox("Recording", dict.fromkeys(point.file for point in labels.points))
    named = {f"{it.detector} · {it.condition}": it for it in timelines}
    first = list({it.detector: name for name, it in reversed(named.items())}.values())[::-1]
    chosen = right.multiselect("Curves", named, first)
    colours = dict(zip(chosen, cycle(_COLOURS)))
    path = labels.recording(file)
    sound, peaks = _sound(path, path.stat().st_mtime_ns)
    with st.container(key="lab-audio"):
        st.audio(sound, "audio/wav")

    def save() -> None:
        edited = [Point(**it, file=file) for it in st.session_state["bench"]["save"]]
        points = [point for point in labels.points if point.file != file] + edited
        labels.save(sorted(points, key=lambda point: point.line or np.inf))

    data = {
        "version": f"{results} {file} {labels.sha256}",
        "peaks": peaks,
        "peaksPerSecond": PEAKS_PER_SECOND,
        "points": [it.model_dump(exclude={"file"}) for it in labels.points if it.file == file],
        "curves": [_curve(name, named[name], file) | {"colour": colours[name]} for name in chosen],
    }
    _bench(key="bench", data=data, on_save_change=explained(save))
    _policy_chart(comparison, colours)


def _policy_chart(comparison: reports.Summary, colours: dict[str, str]) -> None:
    policies = {
        f"{it['detector']} · {it['condition']}": it["policy"] for it in comparison["results"]
    }
    rates = {
        name: [reports.cut_offs(row) for row in policies[name]]
        for name in colours
        if policies[name]
    }
    if rates:
        show("head", tag("h2", "title", "False cut-offs against waiting time"))
        wait = "Mean wait, ms"
        st.line_chart(
            rates | {wait: WAITS_MS},
            x=wait,
            y=list(rates),
            color=[colours[it] for it in rates],
            height=260,
        )


@st.cache_resource(max_entries=1, show_spinner="Scoring")
def _scored(
    _labels: Labels, results: Path, seed: int, state: object
) -> tuple[reports.Summary, list[Timeline]]:
    return reports.write_reports(_labels, results, seed), stored_in(results)


@st.cache_resource(max_entries=1, show_spinner="Reading the recording")
def _sound(path: Path, modified: int) -> tuple[bytes, list[list[int]]]:
    """As WAV, which every browser plays, and each channel's peaks in hundredths of its loudest."""
    recording = Recording.read(path)
    with wave.open(data := io.BytesIO(), "wb") as writer:
        writer.setparams((len(recording.samples), 2, recording.rate, 0, "NONE", ""))
        writer.writeframes(recording.samples.T.tobytes())
    starts = np.arange(0, recording.samples.shape[1], recording.rate / PEAKS_PER_SECOND).astype(int)
    peaks = np.maximum.reduceat(recording.samples, starts, axis=1).clip(0)
    return data.getvalue(), (peaks / peaks.max(axis=1, keepdims=True).clip(1) * 100).astype(
        int
    ).tolist()


def _curve(name: str, timeline: Timeline, file: str) -> dict[str, Any]:
    own = (stream for stream in timeline.streams if stream.file == file)
    streams = [stream.model_dump(include={"channel", "time_ms", "score"}) for stream in own]
    return {"name": name, "staleAfterMs": 2 * timeline.update_ms, "streams": streams}
