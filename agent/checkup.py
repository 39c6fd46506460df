"""The checks behind `sayso doctor` and the status panel. They download nothing."""

import difflib
import os
import shutil
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Literal, NoReturn

from pydantic import BaseModel

from agent.backends.choices import Choice, choices, is_relayed_by_ollama
from agent.engines import ENCODERS, ROLE_NAMES
from agent.models.store import ModelStore
from agent.settings import Settings, given_variables, variable
from executors.errors import SaysoError

# The default models as they are downloaded, and their converted copies.
FIRST_START_BYTES = 8e9
WORKING_ROOM_BYTES = 5e8
_MOST_MODELS_NAMED = 12


class Check(BaseModel):
    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str
    """What was found and, unless all is well, how to put it right."""


class _NotFetched(Exception):
    pass


class _StoreAsItIs(ModelStore):
    """Finds the models that are ready, and stops where it would download or convert one."""

    def _lock(self, name: str, target: Path) -> NoReturn:
        raise _NotFetched


def check_up(settings: Settings) -> list[Check]:
    """Of the providers, only those that the settings select are contacted."""
    selected = [choice for role in ROLE_NAMES for choice in choices(role, settings)]
    backends = [_backend(settings, choice) for choice in selected]
    models = backends + [
        _fetched(name, getattr(settings, it.model_field), import_module(it.module).fetch, settings)
        for name, it in ENCODERS.items()
    ]
    downloads_ahead = any(check.state == "warning" for check in models)
    return [
        _workspace(settings),
        _folder("state", settings.home, "SAYSO_HOME"),
        _disk("disk for files", settings.workspace, WORKING_ROOM_BYTES),
        _disk("disk for models", settings.models, FIRST_START_BYTES * downloads_ahead),
        *models,
        *_misspelt_settings(),
    ]


def _workspace(settings: Settings) -> Check:
    if settings.home.is_relative_to(settings.workspace):
        detail = f"It holds Sayso's own state. Set SAYSO_HOME outside {settings.workspace}."
        return Check(name="workspace", state="failed", detail=detail)
    return _folder("workspace", settings.workspace, "SAYSO_WORKSPACE")


def _folder(name: str, folder: Path, setting: str) -> Check:
    existing = _nearest_existing(folder)
    if existing.is_dir() and os.access(existing, os.W_OK | os.X_OK):
        return Check(name=name, state="ok", detail=str(folder))
    detail = f"{existing} is not a folder that Sayso can write to. Set {setting} to one that is."
    return Check(name=name, state="failed", detail=detail)


def _disk(name: str, folder: Path, needed: float) -> Check:
    free = shutil.disk_usage(_nearest_existing(folder)).free
    detail = f"{free / 1e9:,.1f} GB free at {folder}"
    if free >= needed:
        return Check(name=name, state="ok", detail=detail)
    detail += f". Make room for {needed / 1e9:g} GB, or choose a folder on another disk."
    return Check(name=name, state="warning", detail=detail)


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if os.path.exists(place))


def _backend(settings: Settings, choice: Choice) -> Check:
    name = f"{ROLE_NAMES[choice.role]} ({choice.name})"
    if not choice.service:
        return _fetched(name, choice.model, choice.module.fetch, settings)
    try:
        offered = choice.offered()
    except SaysoError as error:
        return Check(name=name, state="failed", detail=str(error))
    model = choice.model or next((it for it in offered if not is_relayed_by_ollama(it)), "")
    # Providers list a dated id for a short one, and Ollama adds a tag.
    if model in offered or any(it.startswith((f"{model}-20", f"{model}:latest")) for it in offered):
        where = "data leaves this machine" if choice.leaves_machine else "on this machine"
        return Check(name=name, state="ok", detail=f"{model} at {choice.service.host}, {where}")
    remedies = [f"run `ollama pull {model or 'NAME'}`"] * (choice.name == "ollama")
    if offered:
        listed = ", ".join(offered[:_MOST_MODELS_NAMED])
        remedies.append(f"set {variable(choice.model_field)} to one that it has: {listed}")
    remedy = ", or ".join(remedies) or "load a model on the server"
    detail = f"{choice.service.host} does not offer {model or 'a chat model'}; {remedy}."
    return Check(name=name, state="failed", detail=detail)


def _fetched(
    name: str, model: str, fetch: Callable[[Settings, ModelStore], object], settings: Settings
) -> Check:
    try:
        fetch(settings, _StoreAsItIs(settings.models))
    except _NotFetched:
        detail = f"{model} is not ready yet. `sayso models pull` gets it now, ahead of first use."
        return Check(name=name, state="warning", detail=detail)
    except (SaysoError, OSError) as error:
        return Check(name=name, state="failed", detail=str(error))
    return Check(name=name, state="ok", detail=f"{model}, on this machine")


def _misspelt_settings() -> Iterator[Check]:
    known = [variable(field) for field in Settings.model_fields]
    for name in given_variables()[0]:
        if name.startswith("SAYSO_") and name not in known:
            nearest = difflib.get_close_matches(name, known, 1, 0)[0]
            detail = f"{name} is not a setting, so it is ignored. The nearest is {nearest}."
            yield Check(name="settings", state="warning", detail=detail)
