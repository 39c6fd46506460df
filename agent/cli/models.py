"""`sayso models pull`"""

import json
from argparse import Namespace

from agent.engines import Engines
from agent.settings import load_settings


def run(options: Namespace) -> int:
    """Loading each model, not only fetching it, proves that a later start will work offline."""
    settings = load_settings()
    engines = Engines.selected_by(settings)
    for engine in engines.all:
        engine.start()
        engine.wait()
    if options.json:
        print(json.dumps({engine.name: engine.message for engine in engines.all}))
    elif engines.ready:
        print(f"The models are ready in {settings.models}")
    return int(not engines.ready)
