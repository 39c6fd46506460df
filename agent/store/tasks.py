"""The coding agent's tasks, in SQLite."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from executors.database import Database
from executors.errors import NotFound
from executors.task import Task

_MIGRATIONS = [
    """CREATE TABLE tasks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        session_id TEXT NOT NULL,
        owner TEXT NOT NULL,
        task TEXT NOT NULL
    )"""
]


class TaskStore:
    def __init__(self, file: Path) -> None:
        self._database = Database(file, _MIGRATIONS, durable=False)

    def add(self, task: Task) -> Task:
        """Gives it its id."""
        with self._database.transaction() as connection:
            row = connection.execute(
                "INSERT INTO tasks VALUES (NULL, ?, ?, ?)",
                [task.session_id, _identity(os.getpid()), task.model_dump_json()],
            )
        return task.model_copy(update={"id": row.lastrowid})

    def save(self, task: Task) -> None:
        self._database.query(
            "UPDATE tasks SET task = ? WHERE id = ?", task.model_dump_json(), task.id
        )

    def get(self, number: int) -> Task:
        if not (found := self._found("id = ?", str(number), 1)):
            raise NotFound(f"task {number}")
        return found[0]

    def newest(self, session_id: str = "", limit: int = 100) -> list[Task]:
        return self._found("? IN ('', session_id)", session_id, limit)

    def delete(self, number: int) -> None:
        self._database.query("DELETE FROM tasks WHERE id = ?", number)

    def close(self) -> None:
        self._database.close()

    def _found(self, condition: str, value: str, limit: int) -> list[Task]:
        query = f"SELECT id, owner, task FROM tasks WHERE {condition} ORDER BY id DESC LIMIT ?"
        tasks = []
        for number, owner, stored in self._database.query(query, value, limit):
            task = Task.model_validate_json(stored).model_copy(update={"id": number})
            if task.is_active and owner != _identity(int(owner.split()[0])):
                task = task.model_copy(update={"status": "interrupted", "permission": None})
            tasks.append(task)
        return tasks


def _identity(pid: int) -> str:
    """With its start, since a later process may get the same id."""
    with suppress(psutil.Error):
        return f"{pid} {psutil.Process(pid).create_time():.0f}"
    return ""
