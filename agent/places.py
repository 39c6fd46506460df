"""Where Sayso keeps what belongs to one workspace."""

import hashlib
import os
from pathlib import Path

import platformdirs

from agent.settings import Settings


def workspace_key(settings: Settings) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(settings.workspace))).hexdigest()[:16]


def state_folder(settings: Settings) -> Path:
    return settings.home / "workspaces" / workspace_key(settings)


def server_file(settings: Settings) -> Path:
    """Holds the address of the server that is running on this workspace."""
    return state_folder(settings) / "server"


def lock_file(settings: Settings) -> Path:
    """Outside SAYSO_HOME, so that processes with different homes still take turns."""
    folder = platformdirs.user_cache_path("sayso", appauthor=False) / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / workspace_key(settings)


def history_file(settings: Settings) -> Path:
    """Support mode has its own, so that no caller can take up a session that saw the files."""
    return state_folder(settings) / ("support.db" if settings.mode == "support" else "history.db")


def knowledge_folder(settings: Settings) -> Path:
    return state_folder(settings) / "knowledge"
