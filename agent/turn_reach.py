"""What lies beyond the workspace, as one turn uses it: timed, cancellable, and in its session."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

from agent.jobs import Job
from agent.knowledge.memory import FACT, commit_of
from agent.outside.tasks import Tasks
from agent.services import Services
from executors.errors import SaysoError
from executors.reach import Reach, Remembered, Source, Ticket, TicketType, Tool
from executors.task import Task

PATIENCE_SECONDS = 10
# Talk that may not be about the documents at all should not wait for them.
CASUAL_PATIENCE_SECONDS = 0.3
COVERS_FROM = 0.8


@dataclass
class TurnKnowledge:
    services: Services
    job: Job
    _answered: dict[str, list[Source]] = field(default_factory=dict)

    @property
    def is_reading(self) -> bool:
        return self.services.library.indexer.is_reading

    def sources_for(self, question: str, path: str = "") -> list[Source]:
        known = None if path else self._answered.get(question)
        return known or self._look_up(question, path, PATIENCE_SECONDS)

    def covers(self, question: str) -> bool:
        # Without a server, nothing has read the files ahead of this question.
        is_kept_up = self.services.library.indexer.has_started
        patience = CASUAL_PATIENCE_SECONDS if is_kept_up else PATIENCE_SECONDS
        with suppress(SaysoError):  # talk goes on without the retrieval models
            self._answered[question] = self._look_up(question, "", patience)
        self.job.stop_if_cancelled()
        return any(source.score >= COVERS_FROM for source in self._answered.get(question, []))

    def _look_up(self, question: str, path: str, patience_seconds: float) -> list[Source]:
        with self.job.timing("rag_ms"):
            return self.services.library.sources_for(question, path, self.job, patience_seconds)


@dataclass
class TurnMemory:
    services: Services
    job: Job

    def remember(self, fact: str) -> None:
        result = self.job.result
        self.services.memories.keep_fact(result.session_id, result.turn_id, fact)

    def recall(self, question: str) -> list[Remembered]:
        with self.job.timing("rag_ms"):
            found = self.services.memories.recall(question)
        commits = (self.services.journal.get(commit_of(it)) for it in found)
        return [
            replace(it, is_undone=bool(own and own.taken_back))
            for it, own in zip(found, commits, strict=True)
        ]

    def facts(self, about: str = "") -> list[Remembered]:
        memories = self.services.memories
        if about and memories.newest(FACT, 1):
            return memories.facts_about(about)
        return memories.newest(FACT)

    def forget(self, keys: Sequence[str]) -> None:
        self.services.memories.forget(keys)


@dataclass
class TurnDesk:
    services: Services
    knowledge: TurnKnowledge
    job: Job

    def hand_off(self, kind: TicketType, reason: str) -> Ticket:
        turn = self.job.result
        # What the documents say of it saves the person a search.
        sources = []
        with suppress(SaysoError):  # a ticket is filed without the retrieval models too
            sources = (
                self.knowledge.sources_for(turn.user_text) if kind == "sensitive_topic" else []
            )
        turns = [*self.services.earlier_turns(turn.session_id), turn]
        return self.services.desk.file(kind, reason, turns, sources)


@dataclass
class TurnTools:
    services: Services
    job: Job

    def nearest(self, request: str) -> list[tuple[float, Tool]]:
        return self.services.toolbox.nearest(
            request, self.services.engines.embedder.get(self.job), self.job
        )

    def call(self, tool: Tool, arguments: dict[str, Any]) -> str:
        return self.services.toolbox.call(tool, arguments, self.job)


@dataclass
class TurnAgent:
    tasks: Tasks
    session_id: str

    def agent(self) -> str:
        # Its options are left out, since they may hold a key.
        return " ".join(takewhile(lambda word: not word.startswith("-"), self.tasks.command()))

    def start(self, request: str) -> Task:
        return self.tasks.start(self.session_id, request)

    def own(self) -> list[Task]:
        return self.tasks.store.newest(self.session_id)

    def cancel(self, number: int) -> None:
        self.tasks.cancel(number)


def reach_of(services: Services, knowledge: TurnKnowledge, job: Job) -> Reach:
    return Reach(
        knowledge,
        TurnMemory(services, job),
        TurnDesk(services, knowledge, job),
        TurnTools(services, job),
        TurnAgent(services.tasks, job.result.session_id),
    )
