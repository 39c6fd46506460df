"""`python -m bench planning`: the planner's speed, or what it makes of other people's words."""

from argparse import Namespace
from itertools import islice, product

from tqdm import tqdm

from agent.intent.planner import SURE_FROM
from agent.results import TurnResult
from agent.runtime import Runtime
from bench import report
from bench.everyday import FILES, proposed
from bench.inputs import WARM_UP, read_rows, sample
from bench.scratch import first_turn, load_models, scratch_runtime
from executors.actions import registry

WORKSPACE_SIZES = (len(FILES), 10_000)
FRAMES = (
    "read {}",
    "delete {}",
    "summarize {}",
    "move {} into the archive folder",
    "could you copy {} to the reports folder please",
    "add check the dates to {}",
)
# Each file as it is named exactly, described, and misheard.
WAYS = ("exact", "described", "misheard")
NAMES = {
    "budget.csv": ("budget.csv", "the budget spreadsheet", "budge it dot csv"),
    "shopping.txt": ("shopping.txt", "my shopping list", "shoping dot text"),
    "meeting_minutes.md": ("meeting_minutes.md", "the meeting minutes", "meating minutes dot md"),
    "recipes.md": ("recipes.md", "the recipes file", "recipies dot md"),
    "letter.txt": ("letter.txt", "the letter", "ledder dot txt"),
}
OUTCOMES = {
    "needs_confirmation": "proposes a change",
    "needs_input": "asks",
    "refused": "declines",
    "done": "reads, chats or does nothing",
    "failed": "fails",
}


def run(options: Namespace) -> None:
    with scratch_runtime(FILES) as runtime:
        load_models(runtime)
        (_outcomes if options.utterances else _speed)(runtime, options)


def _speed(loaded: Runtime, options: Namespace) -> None:
    cases = sample(list(product(FRAMES, NAMES)), options)
    rows, firsts = [], []
    for size in WORKSPACE_SIZES:
        with scratch_runtime(FILES | _other_files(size - len(FILES)), loaded.engines) as runtime:
            first_turn(runtime, text=WARM_UP, plan_only=True)
            first = first_turn(runtime, text="read the notes", plan_only=True)
            firsts.append(f"{report.duration(first.latency_ms['intent_ms'])} in {size:,} files")
            for index, way in enumerate(WAYS):
                plans = [
                    (path, first_turn(runtime, text=say.format(NAMES[path][index]), plan_only=True))
                    for say, path in cases
                ]
                rows.append({"Files": f"{size:,}", "Name": way, **_measures(plans)})
    report.heading(
        "Planning",
        loaded.settings,
        "`intent_ms` of typed, model-written commands, which includes finding the file",
        f"Not in the table, the first search, which reads the names: {', '.join(firsts)}",
        "A plan that the fast planner is sure of needs no LLM, whichever one is selected",
    )
    report.table(rows)


def _measures(plans: list[tuple[str, TurnResult]]) -> dict[str, str]:
    results = [result for _, result in plans]
    return {
        **report.spread([result.latency_ms["intent_ms"] for result in results]),
        "Without an LLM": report.share(result.planner == "fast" for result in results),
        "Sure": report.share(r.planner == "fast" and r.confidence >= SURE_FROM for r in results),
        "Right file": report.share(
            [step.parameters.get("path") for step in result.steps] == [path]
            for path, result in plans
        ),
    }


def _other_files(count: int) -> dict[str, str]:
    """Distinct names without digits: the finder rules a numbered name out at little cost."""
    parts = product(
        "amber birch cedar delta ember fjord grove harbor indigo juniper".split(),
        "north south east west upper lower inner outer early late".split(),
        "client vendor staff travel design launch audit survey course garden".split(),
        "plan.md invoice.txt costs.csv agenda.md review.txt "
        "script.py outline.md totals.csv memo.txt config.json".split(),
    )
    return {f"{a}/{b}/{a}_{b}_{c}_{d}": "" for a, b, c, d in islice(parts, count)}


def _outcomes(runtime: Runtime, options: Namespace) -> None:
    rows, skipped = read_rows(options.utterances, "text"), tuple(options.skip_labels)
    kept = [row["text"] for row in rows if not str(row.get("label", "")).startswith(skipped)]
    results = [_tried(runtime, text) for text in tqdm(sample(kept, options), disable=None)]
    report.heading(
        f"Outcomes of {options.utterances.name}",
        runtime.settings,
        f"Each utterance is a typed first turn in a workspace of {len(FILES)} files",
        f"Labels left out: {', '.join(f'`{prefix}*`' for prefix in skipped) or 'none'}",
    )
    report.table(
        [
            {"Sayso": outcome, "Utterances": report.share(r.status == status for r in results)}
            for status, outcome in OUTCOMES.items()
        ]
    )
    proposals = [
        {
            "Utterance": result.user_text,
            "Confidence": result.confidence,
            "Proposal": "; ".join(f"{effect.kind} {effect.path}" for effect in proposed(result)),
        }
        for result in results
        if result.pending
    ]
    if options.proposals and proposals:
        report.table(proposals)


def _tried(runtime: Runtime, text: str) -> TurnResult:
    """Only a plan that could change something is run, since chat would take seconds each."""
    plan = first_turn(runtime, text=text, plan_only=True)
    could_change = any(registry()[step.intent].effect != "read" for step in plan.steps)
    return first_turn(runtime, text=text) if plan.status == "done" and could_change else plan
