"""The long-lived objects that turns work with, built from the settings."""

import sqlite3
from dataclasses import dataclass

from agent.engines import Engines
from agent.intent.hints import hints_for
from agent.intent.mentions import Names, names_in
from agent.knowledge.library import Library
from agent.knowledge.memory import Memories
from agent.outside.background import Background
from agent.outside.tasks import Tasks
from agent.outside.toolbox import Toolbox
from agent.places import history_file, knowledge_folder, lock_file, state_folder
from agent.results import TurnResult
from agent.session import SessionState
from agent.settings import Settings
from agent.store.history import History
from agent.support.desk import HelpDesk
from executors.errors import SaysoError
from executors.journal import Journal
from executors.workspace import Workspace

CONTEXT_TURNS = 10


@dataclass
class Services:
    settings: Settings
    workspace: Workspace
    journal: Journal
    history: History
    engines: Engines
    library: Library
    memories: Memories
    desk: HelpDesk
    background: Background
    toolbox: Toolbox
    tasks: Tasks

    @classmethod
    def open(cls, settings: Settings, engines: Engines) -> Services:
        if settings.home.is_relative_to(settings.workspace):
            raise SaysoError(
                f"Sayso's own state ({settings.home}) would be inside the workspace. "
                "Choose a narrower workspace, or set SAYSO_HOME to a folder outside it."
            )
        try:
            workspace, folder = Workspace(settings.workspace), knowledge_folder(settings)
            journal = Journal(workspace, state_folder(settings), lock_file(settings))
            history = History(history_file(settings))
            memories = Memories(folder / "memory.db", engines.embedder)
            indexed = workspace if settings.mode == "assistant" else None
            library = Library(folder, indexed, engines, [memories.index])
            desk, background = HelpDesk(settings, library), Background()
            outside = (
                background,
                Toolbox(settings, background),
                Tasks(settings, workspace, journal, background),
            )
        except (OSError, sqlite3.Error) as error:
            raise SaysoError(f"The workspace or SAYSO_HOME cannot be opened: {error}") from error
        return cls(
            settings, workspace, journal, history, engines, library, memories, desk, *outside
        )

    @property
    def is_support(self) -> bool:
        return self.settings.mode == "support"

    def hints(self, state: SessionState) -> list[str]:
        return [] if self.is_support else hints_for(state, self.workspace)

    def names(self) -> Names:
        return {} if self.is_support else names_in(self.workspace.listings)

    def earlier_turns(self, session_id: str) -> list[TurnResult]:
        """Oldest first."""
        turns = self.history.turns(session_id, limit=CONTEXT_TURNS)
        return [turn.result for turn in reversed(turns)]

    def keep(self, result: TurnResult) -> None:
        """Stores a turn. A change is also remembered, unless it touched a private file."""
        self.history.save(result)
        if result.commit_id:
            paths = (path for it in result.changes for path in (it.path, it.source) if path)
            if not any(map(self.workspace.listings.is_private, paths)):
                self.memories.keep_change(result)
            self.library.indexer.refresh(if_started=True)

    def close(self) -> None:
        self.background.close()
        self.tasks.close()
        for service in self.library, self.memories.index, self.desk, self.history, self.journal:
            service.close()
