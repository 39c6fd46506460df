"""The LLM planner's examples: the commonest shapes of request among the frames."""

from collections import defaultdict
from random import Random

from agent.intent.clause_steps import steps_of
from agent.intent.fillers import Filler
from agent.intent.frames import assemble, expand, frames
from executors.plan import Step

Example = tuple[str, list[Step]]
Shape = tuple[tuple[str, ...], ...]

_SHAPES_PER_INTENT = {"create_file": 3, "edit_file": 3, "move_file": 2, "list_files": 2}
_SHAPES_PER_INTENT |= {"append_text": 2, "write_code": 2}
_COMPOUND_SHAPES = 3
_CHINESE_SHAPES = 3


def few_shots() -> list[Example]:
    """Most needed first: one for each intent, then compounds, other shapes and Mandarin."""
    by_intent: dict[str, list[Example]] = defaultdict(list)
    compounds: list[Example] = []
    for text, steps in _commonest("en"):
        (compounds if len(steps) > 1 else by_intent[steps[0].intent]).append((text, steps))
    return [
        *(examples[0] for examples in by_intent.values()),
        *compounds[:_COMPOUND_SHAPES],
        *(e for intent, count in _SHAPES_PER_INTENT.items() for e in by_intent[intent][1:count]),
        *_commonest("zh")[:_CHINESE_SHAPES],
    ]


def _commonest(language: str) -> list[Example]:
    """The first example of each combination of intents and parameters, which is the plainest."""
    random = Random(0)
    shapes: dict[Shape, list[Example]] = defaultdict(list)
    for group in frames(language).values():
        for frame in group:
            fill = Filler(language, random, tidy="py" if "write_code" in frame else "txt")
            text, clauses = assemble(expand(frame, fill, random), " " * (language == "en"))
            kind, steps = steps_of(text, clauses)
            has_aside = len(clauses) > 1 and "general_chat" in frame
            if kind not in ("amend", "again", "unclear", "complaint") and not has_aside:
                steps = steps or [Step(intent=kind)]
                shape = tuple((step.intent, *sorted(step.parameters)) for step in steps)
                shapes[shape].append((text, steps))
    return [group[0] for group in sorted(shapes.values(), key=len, reverse=True)]
