"""Builds the models that the settings select."""

import importlib
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from agent.backends.choices import Choice, choices
from agent.backends.failover import Backend, Failover
from agent.llm.listed import ListedModels
from agent.loading import Loading
from agent.models.store import ModelStore, Report
from agent.results import Role
from agent.settings import Settings
from agent.stt.listed import ListedRecognisers
from agent.stt.protocol import Recogniser
from agent.tts.listed import ListedVoices
from agent.tts.protocol import Voice
from executors.text_model import TextModel

if TYPE_CHECKING:
    from agent.intent.tagger import Tagger
    from agent.knowledge.embedder import Embedder
    from agent.knowledge.reranker import Reranker
    from agent.turn_end.wording import Wording

ROLE_NAMES: dict[Role, str] = {"stt": "speech recogniser", "llm": "language model", "tts": "voice"}


class LocalEncoder(NamedTuple):
    module: str
    model_field: str


ENCODERS = {
    "planner": LocalEncoder("agent.intent.tagger", "planner_model"),
    "embedder": LocalEncoder("agent.knowledge.embedder", "planner_model"),
    "reranker": LocalEncoder("agent.knowledge.reranker", "reranker_model"),
    "turn detector": LocalEncoder("agent.turn_end.wording", "planner_model"),
}


@dataclass
class Engines:
    recogniser: Loading[Recogniser]
    tagger: Loading[Tagger]
    model: Loading[TextModel]
    embedder: Loading[Embedder]
    reranker: Loading[Reranker]
    wording: Loading[Wording]
    voice: Loading[Voice] | None = None
    quick_recogniser: Loading[Recogniser] | None = None
    """Gives a conversation's words so far and hears its wake words, always on this machine."""

    @classmethod
    def selected_by(cls, settings: Settings) -> Engines:
        def encoder(name: str) -> Loading[Any]:
            def load(report: Report) -> Any:
                module = importlib.import_module(ENCODERS[name].module)
                return module.build(settings, ModelStore(settings.models, report))

            return Loading(name, load)

        def load_quick_recogniser(report: Report) -> Recogniser:
            from agent.stt import local

            quick = settings.with_quick_whisper()
            return local.build(quick, ModelStore(settings.models, report), hurried=True)

        return cls(
            _listed("stt", settings),
            encoder("planner"),
            _listed("llm", settings),
            encoder("embedder"),
            encoder("reranker"),
            encoder("turn detector"),
            _listed("tts", settings),
            Loading("quick recogniser", load_quick_recogniser),
        )

    def switched(self, before: Settings, after: Settings) -> Engines:
        """Keeps what is still selected, so that no model loads twice, and starts the rest."""

        def switch(role: Role, engine: Loading[Any]) -> Loading[Any]:
            if choices(role, before) != choices(role, after):
                engine.wanted = False
                engine = _listed(role, after, engine)
                engine.start()
            return engine

        return replace(
            self,
            recogniser=switch("stt", self.recogniser),
            model=switch("llm", self.model),
            voice=self.voice and switch("tts", self.voice),
        )

    @property
    def needed(self) -> list[Loading[Any]]:
        """Without the others, commands still work."""
        return [self.recogniser, self.tagger, self.model]

    @property
    def all(self) -> list[Loading[Any]]:
        first = (
            self.recogniser,
            self.tagger,
            self.embedder,
            self.reranker,
            self.wording,
            self.voice,
            self.quick_recogniser,
        )
        return [engine for engine in (*first, self.model) if engine]

    @property
    def ready(self) -> bool:
        settled = all(engine.state in ("ready", "failed") for engine in self.all)
        return settled and all(engine.state == "ready" for engine in self.needed)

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
    views: dict[Role, Callable[..., Any]] = {
        "stt": ListedRecognisers,
        "llm": partial(ListedModels, sole_planner=settings.planner == "llm"),
        "tts": ListedVoices,
    }
    return Failover(ROLE_NAMES[role], backends, views[role])
