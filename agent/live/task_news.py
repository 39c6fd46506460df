"""Follows a session's tasks for its conversation, which announces them when there is a lull."""

from typing import Any

from agent.outside.tasks import Tasks
from executors.errors import Phrase

_WORTH_SAYING = ("task.completed", "task.failed", "task.permission.requested")


class TaskNews:
    def __init__(self, tasks: Tasks, session_id: str) -> None:
        self._tasks = tasks
        self._session_id = session_id
        self._seen = tasks.last_event
        # What came while no client was connected, and still waits for the user.
        waiting = (
            it for it in tasks.store.newest(session_id) if it.permission or it.status == "ready"
        )
        self._unsaid = {task.id: task.news for task in waiting}

    def events(self) -> list[dict[str, Any]]:
        if (latest := self._tasks.last_event) == self._seen:
            return []
        events = self._tasks.events_after(self._seen, self._session_id)
        self._seen = max([latest, *(event.number for event in events)])
        for event in events:
            if event.type in _WORTH_SAYING:
                self._unsaid[event.task.id] = event.task.news
            elif event.type != "task.progress":
                self._unsaid.pop(event.task.id, None)
        return [event.model_dump() for event in events]

    def take(self) -> Phrase | None:
        return self._unsaid.pop(min(self._unsaid)) if self._unsaid else None
