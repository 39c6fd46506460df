from random import Random

import pytest
from safetensors import safe_open

from agent.intent.clause_steps import steps_of
from agent.intent.fillers import Filler
from agent.intent.frames import assemble, expand, frames
from agent.intent.tagger import WEIGHTS
from executors.actions import registry


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_frame_gives_valid_steps_with_labels_that_the_tagger_knows(language):
    with safe_open(WEIGHTS, "np") as weights:
        known = weights.metadata()["labels"]
    random = Random(0)
    for frame in (frame for group in frames(language).values() for frame in group):
        text, clauses = assemble(expand(frame, Filler(language, random), random), " ")
        labels = [label for c in clauses for label in (c.intent, *(span.slot for span in c.spans))]
        assert all(f'"{label}"' in known for label in labels), frame
        kind, steps = steps_of(text, clauses)
        for step in steps if kind == "steps" else []:
            registry()[step.intent].model_validate(step.parameters)
