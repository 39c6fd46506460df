"""Times systems side by side."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from tqdm import tqdm

from agent.jobs import ms_since

# Inference threads spin for a moment after their work, and would slow the next system down.
SETTLING_SECONDS = 0.25


@dataclass
class Runs[Output]:
    ms: list[float] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)

    @property
    def median_ms(self) -> float:
        return median(self.ms)


def interleaved[Input, Output](
    systems: Mapping[str, Callable[[Input], Output]],
    inputs: Sequence[Input],
    warm_up: Input,
    before_each: Callable[[], None] = lambda: None,
) -> dict[str, Runs[Output]]:
    """Every system takes one input before any takes the next, and they take turns to go first."""
    for system in systems.values():
        system(warm_up)
    runs = {name: Runs[Output]() for name in systems}
    order = list(systems)
    for given in tqdm(inputs, leave=False, disable=None):
        for name in order:
            before_each()
            time.sleep(SETTLING_SECONDS)
            started = time.perf_counter()
            runs[name].outputs.append(systems[name](given))
            runs[name].ms.append(ms_since(started))
        order.append(order.pop(0))
    return runs
