"""Builds the recogniser, the planner's tagger and the language model that the settings select."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from agent.backends.choices import Choice, choices
from agent.backends.failover import Backend, Failover
from agent.llm.listed import ListedModels
from agent.loading import Loading
from agent.models.store import ModelStore, Report
from agent.results import Role
from agent.settings import Settings
from agent.stt.listed import ListedRecognisers
from agent.stt.protocol import Recogniser
from executors.text_model import TextModel

if TYPE_CHECKING:
    from agent.intent.tagger import Tagger

ROLE_NAMES: dict[Role, str] = {"stt": "speech recogniser", "llm": "language model"}


@dataclass
class Engines:
    recogniser: Loading[Recogniser]
    tagger: Loading["Tagger"]
    model: Loading[TextModel]

    @classmethod
    def selected_by(cls, settings: Settings) -> "Engines":
        def load_tagger(report: Report) -> "Tagger":
            from agent.intent import tagger

            return tagger.build(settings, ModelStore(settings.models, report))

        return cls(
            _listed("stt", settings), Loading("planner", load_tagger), _listed("llm", settings)
        )

    def switched(self, before: Settings, after: Settings) -> "Engines":
        """Keeps what is still selected, so that no model loads twice, and starts the rest."""

        def switch(role: Role, engine: Loading[Any]) -> Loading[Any]:
            if choices(role, before) != choices(role, after):
                engine.wanted = False
                engine = _listed(role, after, engine)
                engine.start()
            return engine

        return Engines(switch("stt", self.recogniser), self.tagger, switch("llm", self.model))

    @property
    def all(self) -> list[Loading[Any]]:
        return [self.recogniser, self.tagger, self.model]

    @property
    def ready(self) -> bool:
        return all(engine.state == "ready" for engine in self.all)

    def warm_up(self) -> threading.Thread:
        """One after another, speech first, so that the page is usable as early as it can be."""

        def load_each() -> None:
            for engine in self.all:
                if engine.wanted:
                    engine.start()
                    engine.wait()

        thread = threading.Thread(target=load_each, name="warm up", daemon=True)
        thread.start()
        return thread


def _listed(role: Role, settings: Settings, earlier: Loading[Any] | None = None) -> Failover[Any]:
    def build(choice: Choice, report: Report) -> Any:
        return choice.module.build(settings, ModelStore(settings.models, report))

    kept = {it.choice: it for it in earlier.backends} if isinstance(earlier, Failover) else {}
    backends = [
        kept.get(choice) or Backend(choice, partial(build, choice))
        for choice in choices(role, settings)
    ]
    view: Callable[..., Any] = ListedRecognisers
    if role == "llm":
        view = partial(ListedModels, sole_planner=settings.planner == "llm")
    return Failover(ROLE_NAMES[role], backends, view)
