"""`sayso models pull`"""

import json
import logging
from argparse import Namespace

from agent.backends.failover import Failover
from agent.engines import Engines
from agent.loading import Loading
from agent.models.store import ModelStore
from agent.settings import load_settings
from agent.tts import local as voices
from executors.errors import SaysoError

logger = logging.getLogger(__name__)


def run(options: Namespace) -> int:
    """Loading each model, not only fetching it, proves that a later start will work offline.
    Fallbacks are included, since they are wanted just when the network has gone."""
    settings = load_settings()
    models: list[Loading[object]] = []
    for engine in Engines.selected_by(settings).all:
        if isinstance(engine, Failover):
            own = (backend for backend in engine.backends if not backend.choice.service)
            models += [Loading(f"{it.choice.name} {engine.name}", it.load) for it in own]
        else:
            models.append(engine)
    for model in models:
        model.start()
        model.wait()
    if "local" in settings.tts:
        try:
            voices.fetch_the_others(settings, ModelStore(settings.models))
        except SaysoError as error:
            logger.warning("%s Replies in its language will not be spoken.", error)
    ready = all(model.state == "ready" for model in models)
    if options.json:
        print(json.dumps({model.name: model.message for model in models}))
    elif ready:
        print(f"The models are ready in {settings.models}")
    return int(not ready)
