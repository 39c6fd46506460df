"""Builds the recogniser, the planner's tagger and the language model that the settings select."""

import importlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any

from agent.loading import Loading
from agent.models.store import ModelStore, Report
from agent.settings import Settings
from executors.errors import SaysoError
from executors.text_model import TextModel

if TYPE_CHECKING:
    from agent.intent.tagger import Tagger
    from agent.stt.protocol import Recogniser


@dataclass
class Engines:
    recogniser: Loading["Recogniser"]
    tagger: Loading["Tagger"]
    model: Loading[TextModel]

    @classmethod
    def selected_by(cls, settings: Settings) -> "Engines":
        def loader(module: str) -> Callable[[Report], Any]:
            return lambda report: _backend(module).build(
                settings, ModelStore(settings.models, report)
            )

        return cls(
            Loading("speech recogniser", loader(f"stt.{settings.stt[0]}")),
            Loading("planner", loader("intent.tagger")),
            Loading("language model", loader(f"llm.{settings.llm[0]}")),
        )

    @property
    def all(self) -> list[Loading[Any]]:
        return [self.recogniser, self.tagger, self.model]

    @property
    def ready(self) -> bool:
        return all(engine.state == "ready" for engine in self.all)

    def warm_up(self) -> None:
        """One after another, speech first, so that the page is usable as early as it can be."""

        def load_each() -> None:
            for engine in self.all:
                engine.start()
                engine.wait()

        threading.Thread(target=load_each, name="warm up", daemon=True).start()


def _backend(module: str) -> ModuleType:
    try:
        return importlib.import_module(f"agent.{module}")
    except ModuleNotFoundError as error:
        raise SaysoError(f"There is no backend {module}.") from error
