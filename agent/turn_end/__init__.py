"""Turn detectors. Each is a module with a `build`, and `protocol.py` says what it must offer."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agent.engines import Engines
    from agent.settings import Settings
    from agent.turn_end.protocol import TurnDetector

DETECTORS = ("silence", "sayso", "smart-turn", "vap")


def detector(name: str, settings: Settings, engines: Engines) -> TurnDetector:
    module = import_module(f"{__name__}.{name.replace('-', '_')}")
    built: TurnDetector = module.build(settings, engines)
    return built
