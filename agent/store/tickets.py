"""Tickets for a person, in SQLite."""

from collections.abc import Callable
from pathlib import Path

from executors.database import Database
from executors.errors import NotFound
from executors.reach import Ticket

_MIGRATIONS = [
    """CREATE TABLE tickets (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        session_id TEXT NOT NULL,
        ticket TEXT NOT NULL
    );
    CREATE INDEX tickets_by_session ON tickets (session_id)"""
]
_ALL = "SELECT ticket FROM tickets"
_BY_ID = f"{_ALL} WHERE id = ?"  # given as text, since a number may be too large to bind
_SAVE = "UPDATE tickets SET ticket = ? WHERE id = ?"


class Tickets:
    def __init__(self, file: Path) -> None:
        self._database = Database(file, _MIGRATIONS, durable=True)

    def add(self, ticket: Ticket) -> Ticket:
        """Gives it its id."""
        with self._database.transaction() as connection:
            row = connection.execute(
                "INSERT INTO tickets VALUES (NULL, ?, '')", [ticket.session_id]
            )
            ticket = ticket.model_copy(update={"id": row.lastrowid})
            connection.execute(_SAVE, [ticket.model_dump_json(), ticket.id])
        return ticket

    def change(self, number: int, change: Callable[[Ticket], dict[str, object]]) -> Ticket:
        """In one transaction, since a delivery and a person may both be at it."""
        with self._database.transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if not (row := connection.execute(_BY_ID, [str(number)]).fetchone()):
                raise NotFound(f"ticket {number}")
            ticket = Ticket.model_validate_json(row[0])
            ticket = ticket.model_copy(update=change(ticket))
            connection.execute(_SAVE, [ticket.model_dump_json(), number])
        return ticket

    def get(self, number: int) -> Ticket:
        if not (found := self._found(_BY_ID, str(number))):
            raise NotFound(f"ticket {number}")
        return found[0]

    def newest(self, status: str = "", limit: int = -1) -> list[Ticket]:
        matching = "? IN ('', json_extract(ticket, '$.status'))"
        return self._found(f"{_ALL} WHERE {matching} ORDER BY id DESC LIMIT ?", status, limit)

    def latest_of(self, session_id: str) -> Ticket | None:
        found = self._found(f"{_ALL} WHERE session_id = ? ORDER BY id DESC LIMIT 1", session_id)
        return found[0] if found else None

    def delete(self, number: int) -> None:
        self._database.query("DELETE FROM tickets WHERE id = ?", self.get(number).id)
        self._database.erase_deleted()

    def close(self) -> None:
        self._database.close()

    def _found(self, query: str, *values: object) -> list[Ticket]:
        return [Ticket.model_validate_json(row[0]) for row in self._database.query(query, *values)]
