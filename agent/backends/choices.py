"""The backends that the settings select, and the module behind each."""

import importlib
from dataclasses import dataclass, replace
from types import ModuleType

from agent.backends.service import Service
from agent.results import Role
from agent.settings import Settings

_RUN_IN_PROCESS = ("local", "transformers", "none")
_MODEL_FIELDS = {
    ("stt", "local"): "whisper_model",
    ("stt", "openai"): "openai_stt_model",
    ("stt", "groq"): "groq_stt_model",
    ("tts", "local"): "voices",
    ("tts", "openai"): "openai_tts_model",
    ("tts", "none"): "",
}
LISTING_SECONDS = 10


@dataclass(frozen=True)
class Choice:
    """Equal choices can share one loaded backend."""

    role: Role
    name: str
    model_field: str
    model: str
    service: Service | None

    @property
    def module(self) -> ModuleType:
        """Has `build(settings, store)`; and `offered(service)` or else `fetch(settings, store)`."""
        return importlib.import_module(f"agent.{self.role}.{self.name}")

    @property
    def leaves_machine(self) -> bool:
        if not self.service:
            return False
        relayed = self.name == "ollama" and is_relayed_by_ollama(self.model)
        return relayed or not self.service.on_this_machine

    def offered(self) -> list[str]:
        """Asks the service which models it has for this role."""
        if not self.service:
            return []
        patience = min(LISTING_SECONDS, self.service.silence_seconds)
        service, module = replace(self.service, silence_seconds=patience), self.module
        return service.call(lambda: list(module.offered(service)))


def is_relayed_by_ollama(model: str) -> bool:
    """A local Ollama passes requests for these on to its makers' cloud."""
    return model.endswith((":cloud", "-cloud"))


def choices(role: Role, settings: Settings) -> list[Choice]:
    def choice(name: str) -> Choice:
        field = _MODEL_FIELDS.get((role, name), f"{name}_model")
        service = None if name in _RUN_IN_PROCESS else Service.named(name, settings)
        return Choice(role, name, field, getattr(settings, field, ""), service)

    return [choice(name) for name in getattr(settings, role)]
