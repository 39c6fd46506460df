"""Prints results as Markdown."""

import json
import os
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from agent.settings import Settings
from bench.timing import Runs


def heading(title: str, settings: Settings, *facts: str) -> None:
    machine = (
        f"{_processor()}, {os.cpu_count()} logical cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}; {settings.threads} threads for each system"
    )
    print(f"## {title}\n", *(f"- {fact}" for fact in (machine, *facts)), "", sep="\n")


def table(rows: Sequence[Mapping[str, object]]) -> None:
    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"

    lines = [line(rows[0]), line("---" for _ in rows[0]), *(line(row.values()) for row in rows)]
    print(*lines, "", sep="\n", flush=True)


def spread(ms: Sequence[float]) -> dict[str, str]:
    return {"Median": duration(float(np.median(ms))), "p95": duration(float(np.percentile(ms, 95)))}


def speed(name: str, runs: Mapping[str, Runs[Any]]) -> dict[str, str]:
    columns = spread(runs[name].ms)
    if "sayso" in runs:
        columns["Median ÷ Sayso's"] = f"{runs[name].median_ms / runs['sayso'].median_ms:.1f}x"
    return columns


def duration(ms: float) -> str:
    return f"{ms:,.0f} ms"


def share(verdicts: Iterable[bool]) -> str:
    counted = list(verdicts)
    return f"{sum(counted):,} of {len(counted):,} ({sum(counted) / len(counted):.1%})"


def versions(*packages: str) -> str:
    return ", ".join(f"{package} {version(package)}" for package in packages)


def save(
    file: Path | None, inputs: Sequence[Mapping[str, object]], runs: Mapping[str, Runs[Any]]
) -> None:
    if file:
        rows = [
            {**given, **{n: {"ms": r.ms[at], "output": r.outputs[at]} for n, r in runs.items()}}
            for at, given in enumerate(inputs)
        ]
        file.write_text(json.dumps(rows, ensure_ascii=False, indent=1), encoding="utf-8")


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.+)", info.read_text())
    return named[1] if named else platform.processor() or platform.machine()
