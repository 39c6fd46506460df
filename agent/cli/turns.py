"""`sayso turns`"""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from agent.cli.terminal import show
from agent.engines import Engines
from agent.settings import load_settings
from agent.turn_end import detector
from agent.turnlab import reports
from agent.turnlab.points import Labels
from agent.turnlab.running import Runner
from agent.turnlab.smoke import smoke
from agent.turnlab.timeline import Mode, Timeline
from executors.errors import SaysoError

DEFAULT_DETECTORS = ["silence", "sayso"]


def run(options: Namespace) -> int:
    labels = Labels.read(Path(options.points))
    if options.action == "smoke":
        return _smoke(labels, options)
    if not options.out:
        raise SaysoError("Name the folder for the results with --out DIR.")
    mode: Mode = "window" if options.window else "streaming"
    results = Path(options.out, "window" * options.window)
    for timeline in [Timeline.read(Path(file)) for file in options.timeline]:
        if timeline.mode != mode:
            raise SaysoError(f"{timeline.detector} holds {timeline.mode} scores, not {mode} ones.")
        timeline.write_into(results)
    if options.action == "eval":
        conditions = options.condition or ["both", "user-only"]
        for runner in _runners(options.detector or DEFAULT_DETECTORS * (not options.timeline)):
            runner.run(labels, conditions, mode, results)
    comparison = reports.write_reports(labels, results, options.seed)
    if options.json:
        print(json.dumps(comparison, ensure_ascii=False))
    else:
        rows = reports.table_rows(comparison)
        widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]}
        for row in [{name: name for name in widths}, *rows]:
            show("  ".join(row[name].ljust(width) for name, width in widths.items()).rstrip())
        show(f"The files are in {results}.")
    return 0


def _runners(names: list[str]) -> Iterator[Runner]:
    settings = load_settings()
    engines = Engines.selected_by(settings)
    for name in dict.fromkeys(names):
        with closing(detector(name, settings, engines)) as own:
            yield Runner(name, own, settings, engines, partial(print, file=sys.stderr))


def _smoke(labels: Labels, options: Namespace) -> int:
    runners = _runners(options.detector or DEFAULT_DETECTORS)
    checks = {runner.name: smoke(runner, labels, options.seed) for runner in runners}
    if options.json:
        print(json.dumps(checks))
    else:
        for name, own in checks.items():
            show(
                "\n".join(
                    f"{'ok' if held else 'FAILED':6}  {name}: {it}" for it, held in own.items()
                )
            )
    return int(not all(all(own.values()) for own in checks.values()))
