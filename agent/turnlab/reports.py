"""Writes the result files from the stored timelines. No detector runs here."""

import csv
import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from agent.turnlab import policy, scoring
from agent.turnlab.gaps import Gap, gaps
from agent.turnlab.labelled_audio import audio_hashes
from agent.turnlab.points import Labels, plain_number
from agent.turnlab.timeline import Timeline, stored_in
from executors.errors import SaysoError

COMPARISON = "comparison-summary.json"
HEADLINE_WAIT_MS = 600

Summary = dict[str, Any]
_PREDICTION = (
    "file channel decision_ms may_reply score_time_ms score_age_ms score prediction outcome".split()
)


def write_reports(labels: Labels, results: Path, seed: int) -> Summary:
    if not (timelines := stored_in(results)):
        raise SaysoError(f"{results} holds no score timeline. `sayso turns eval` makes them.")
    if len({timeline.mode for timeline in timelines}) > 1:
        raise SaysoError(f"{results} holds both streaming and window scores. Keep them apart.")
    hashes, mode = audio_hashes(labels), timelines[0].mode
    pauses = gaps(labels, hashes, results) if mode == "streaming" else []
    comparison = {
        "mode": mode,
        "points": _path_from(results, labels.path),
        "labels_sha256": labels.sha256,
        "seed": seed,
        "results": [_report(it, labels, hashes, pauses, results, seed) for it in timelines],
    }
    _write_json(results / COMPARISON, comparison)
    return comparison


def last_run(results: Path) -> tuple[Path, int]:
    """The points file and the seed that the results were last scored with."""
    try:
        comparison = json.loads((results / COMPARISON).read_bytes())
        return (results / comparison["points"]).resolve(), int(comparison["seed"])
    except OSError, ValueError, KeyError, TypeError:
        raise SaysoError(f"{results} holds no results of `sayso turns eval`.") from None


def cut_offs(policy_row: Summary) -> float | None:
    """Held out, where there is more than one call."""
    held_out: float | None = policy_row.get("held_out_false_cutoffs")
    return policy_row.get("false_cutoffs") if held_out is None else held_out


def table_rows(comparison: Summary) -> list[dict[str, str]]:
    def percent(value: float | None, bounds: list[float] | None = None) -> str:
        within = f" ({bounds[0]:.0%}–{bounds[1]:.0%})" if bounds else ""
        return "–" if value is None else f"{value:.1%}{within}"

    rows = []
    for it in comparison["results"]:
        at_wait: Summary = next(
            (row for row in it["policy"] if row["wait_ms"] == HEADLINE_WAIT_MS), {}
        )
        rows.append(
            {
                "Detector": it["detector"],
                "Condition": it["condition"],
                "Accuracy": percent(it["accuracy"]),
                "Balanced": percent(
                    it["balanced_accuracy"], it["confidence_intervals"]["balanced_accuracy"]
                ),
                "FP": str(it["fp"]),
                "FN": str(it["fn"]),
                "Unavailable": str(it["unavailable"]),
                f"Cut-offs at {HEADLINE_WAIT_MS} ms": percent(
                    cut_offs(at_wait), at_wait.get("held_out_interval")
                ),
            }
        )
    return rows


def _report(
    timeline: Timeline,
    labels: Labels,
    hashes: dict[str, str],
    pauses: Sequence[Gap],
    results: Path,
    seed: int,
) -> Summary:
    # Scores of a recording that has changed since are no scores of it.
    timeline.streams = [
        it for it in timeline.streams if it.audio_sha256 in ("", hashes.get(it.file))
    ]
    folder, made = timeline.folder_in(results), scoring.predictions(timeline, labels.points)
    view = policy.policy_view(timeline, pauses, seed)
    summary = {
        **timeline.model_dump(include={"detector", "condition", "mode", "update_ms", "versions"}),
        **scoring.summary(made, seed),
        "policy": view,
        "seed": seed,
        "hashes": {
            "audio": hashes,
            "labels": labels.sha256,
            "weights": timeline.weights_sha256,
            "code": timeline.code_sha256,
        },
    }
    _write_json(folder / "summary.json", summary)
    _write_csv(folder / "predictions.csv", _PREDICTION, map(_cells, made))
    wrong = (it for it in made if it.outcome() in ("FP", "FN"))
    _write_csv(folder / "errors.csv", _PREDICTION, map(_cells, wrong))
    sweep = [{"threshold": float(it)} | scoring.figures(made, it) for it in policy.THRESHOLDS]
    for name, rows in ("thresholds.csv", sweep), ("policy.csv", view):
        _write_csv(folder / name, rows[0] if rows else [], (row.values() for row in rows))
    return {
        name: it for name, it in summary.items() if name not in ("per_call", "hashes", "versions")
    }


def _cells(made: scoring.Prediction) -> list[object]:
    point, score, at = made.point, made.score, made.score_time_ms
    # A spreadsheet would take such a name for a formula.
    file = re.sub(r"^(?=[=+@\s-])", "./", point.file)
    times = ["", ""] if at is None else [plain_number(at), plain_number(point.decision_ms - at)]
    verdict = ["", ""] if score is None else [score, int(score > scoring.THRESHOLD)]
    return [
        file,
        point.channel,
        plain_number(point.decision_ms),
        int(point.may_reply),
        *times,
        *verdict,
        made.outcome(),
    ]


def _write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def _write_json(path: Path, value: Summary) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=2), "utf-8")


def _path_from(folder: Path, file: Path) -> str:
    """Relative where it can be, so that results and labels can be moved together."""
    folder, file = folder.resolve(), file.resolve()
    return os.path.relpath(file, folder) if file.drive == folder.drive else str(file)
