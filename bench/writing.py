"""`python -m bench writing`: summaries, fresh code and small edits, beside Ollama."""

import colorsys
import inspect
import tempfile
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from agent.runtime import Runtime
from bench import report
from bench.inputs import read_rows, sample
from bench.ollama_server import QUANTIZATION, Ollama, own_ollama
from bench.scratch import first_turn, scratch_runtime
from bench.timing import interleaved
from executors.code_writing import first_block
from executors.errors import SaysoError
from executors.plan import Step
from executors.running import programs, sandbox
from executors.running.watchdog import run_boxed
from executors.stage import Stage
from executors.text_files import TextFile

MOST_PEER_TOKENS = 2500
MODULE = inspect.getsource(colorsys)  # about 165 lines, which every Python has
EDITS = {
    "Make rgb_to_yiq return a list instead of a tuple": "rgb_to_yiq(0, 0, 0) == [0, 0, 0]",
    "Give s in hls_to_rgb a default value of 0": "hls_to_rgb(0, 0.5) == (0.5, 0.5, 0.5)",
    "Make rgb_to_hsv return None if r is negative": "rgb_to_hsv(-1, 0, 1) is None",
    "Make hsv_to_rgb return None if v is above 1": "hsv_to_rgb(0.5, 0.5, 2) is None",
}
STILL_HOLDS = "rgb_to_hls(1, 0, 0) == (0, 0.5, 1) and hsv_to_rgb(0, 1, 1) == (1, 0, 0)"


@dataclass
class Case:
    step: Step
    request: str
    """The same in words, for Ollama."""
    score: Callable[[str], float]


def run(options: Namespace) -> None:
    if (options.part == "edits") == bool(options.file):
        raise SaysoError("Summaries and code need a FILE, and edits take none.")
    with scratch_runtime({"colours.py": MODULE}) as runtime, own_ollama(runtime.settings) as peer:
        make, measure = PARTS[options.part]
        cases = sample(make(runtime, options.file), options)
        warm_up = Case(Step(intent="general_chat", parameters={"message": "Hi"}), "Hi", len)
        systems = {"sayso": lambda it: _sayso(runtime, it), "Ollama": lambda it: _peer(peer, it)}
        runs = interleaved(systems, cases, warm_up)
        facts = f"{runtime.settings.local_model}; Ollama at {QUANTIZATION}, asked in plain words"
        report.heading(f"{len(cases)} {options.part}", runtime.settings, facts)
        rows = []
        for name, own in runs.items():
            scores = [case.score(output) for case, output in zip(cases, own.outputs, strict=True)]
            length = f"{median(map(len, own.outputs)):,.0f}"
            rows.append(
                {
                    "System": name,
                    **report.speed(name, runs),
                    measure: f"{mean(scores):.1%}",
                    "Characters": length,
                }
            )
        report.table(rows)
        report.save(options.json, [{"request": case.request} for case in cases], runs)


def _sayso(runtime: Runtime, case: Case) -> str:
    result = first_turn(runtime, text="benchmark", steps=(case.step,))
    if case.step.intent != "edit_file" or not result.pending:
        return result.steps[0].output
    runtime.confirm(result.session_id, result.pending.id, approve=True)
    edited = (file := runtime.workspace.root / "colours.py").read_text()
    file.write_text(MODULE)
    return edited


def _peer(peer: Ollama, case: Case) -> str:
    return peer.reply([{"role": "user", "content": case.request}], MOST_PEER_TOKENS)


def _summaries(runtime: Runtime, file: Path) -> Sequence[Case]:
    from rouge_score.rouge_scorer import RougeScorer

    scorer = RougeScorer(["rougeL"], use_stemmer=True)

    def case(text: str, references: list[str]) -> Case:
        step = Step(intent="summarize_text", parameters={"text": text})
        request = f"{text}\n\nSummarize the text above."
        return Case(step, request, lambda it: scorer.score_multi(references, it)["rougeL"].fmeasure)

    return [case(row["text"], row["summaries"]) for row in read_rows(file, "text", "summaries")]


def _code(runtime: Runtime, file: Path) -> Sequence[Case]:
    def case(stub: str, check: str) -> Case:
        task = f"this function:\n{stub}"
        step = Step(intent="write_code", parameters={"task": task, "language": "Python"})
        # The stub goes first, for the imports and helpers that it provides.
        return Case(
            step,
            f"Write {task}",
            lambda it: _passes(runtime, f"{stub}\n{first_block(it)[0]}\n{check}"),
        )

    rows = read_rows(file, "prompt", "test", "entry_point")
    return [case(row["prompt"], f"{row['test']}\ncheck({row['entry_point']})") for row in rows]


def _edits(runtime: Runtime, file: Path) -> Sequence[Case]:
    def case(change: str, holds: str) -> Case:
        step = Step(intent="edit_file", parameters={"path": "colours.py", "instruction": change})
        request = f"```python\n{MODULE}```\n\n{change}. Reply with the whole file."
        check = f"assert {holds}\nassert {STILL_HOLDS}"
        return Case(step, request, lambda it: _passes(runtime, f"{first_block(it)[0]}\n{check}"))

    return [case(change, holds) for change, holds in EDITS.items()]


def _passes(runtime: Runtime, code: str) -> bool:
    """In Sayso's own sandbox."""
    sandbox.check_available()
    program = programs.for_file(Stage(runtime.workspace), TextFile("check.py", "print()"), "")
    with tempfile.TemporaryDirectory() as folder:
        box = sandbox.Box(
            runtime.workspace.root, Path(folder, "files"), Path(folder), [], program.readable
        )
        box.files.mkdir()
        (box.files / "check.py").write_text(code, "utf-8")
        return not run_boxed(program.command, box, lambda _: None).exit_code


PARTS = {"summaries": (_summaries, "ROUGE-L"), "code": (_code, "Pass"), "edits": (_edits, "Right")}
