"""Sessions and their turns, in SQLite."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from agent.results import TurnResult
from executors.database import Database

_MIGRATIONS = [
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        title TEXT NOT NULL,
        updated REAL NOT NULL,
        state TEXT NOT NULL DEFAULT '{}'
    );
    CREATE INDEX sessions_by_time ON sessions (updated);
    CREATE TABLE turns (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL,
        session_id TEXT NOT NULL,
        created REAL NOT NULL,
        searchable TEXT NOT NULL,
        result TEXT NOT NULL,
        UNIQUE (session_id, id)
    );
    CREATE INDEX turns_by_session ON turns (session_id, number)"""
]


@dataclass(frozen=True)
class PastTurn:
    created: float
    result: TurnResult


@dataclass(frozen=True)
class PastSession:
    id: str
    title: str
    updated: float
    turns: int


class History:
    def __init__(self, file: Path) -> None:
        self._database = Database(file, _MIGRATIONS, durable=False)

    def save(self, result: TurnResult) -> None:
        """Adds a turn, or brings a stored one up to date."""
        paths = (str(step.parameters.get("path", "")) for step in result.steps)
        searchable = "\n".join([result.user_text, result.answer_text, *paths]).casefold()
        with self._database.transaction() as connection:
            connection.execute(
                "INSERT INTO sessions (id, title, updated) VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
                "SET updated = excluded.updated, title = iif(title = '', excluded.title, title)",
                [result.session_id, result.user_text[:80], time.time()],
            )
            connection.execute(
                "INSERT INTO turns (id, session_id, created, searchable, result) "
                "VALUES (?, ?, ?, ?, ?) ON CONFLICT (session_id, id) DO UPDATE "
                "SET searchable = excluded.searchable, result = excluded.result",
                [
                    result.turn_id,
                    result.session_id,
                    time.time(),
                    searchable,
                    result.model_dump_json(),
                ],
            )

    def turn(self, session_id: str, turn_id: str) -> TurnResult | None:
        rows = self._database.query(
            "SELECT result FROM turns WHERE session_id = ? AND id = ?", session_id, turn_id
        )
        return TurnResult.model_validate_json(rows[0]["result"]) if rows else None

    def turns(
        self, session_id: str | None = None, search: str = "", limit: int = -1
    ) -> list[PastTurn]:
        """Newest first; a negative limit means all."""
        scope = "session_id = ?" if session_id else "? IS NULL"
        rows = self._database.query(
            f"SELECT created, result FROM turns WHERE {scope} AND instr(searchable, ?) "
            "ORDER BY number DESC LIMIT ?",
            session_id or None,
            search.casefold(),
            limit,
        )
        return [PastTurn(row[0], TurnResult.model_validate_json(row[1])) for row in rows]

    def export(self, session_id: str | None = None, search: str = "", limit: int = -1) -> str:
        """A JSON list of turn results, oldest first, each with `created` in Unix seconds."""
        turns = reversed(self.turns(session_id, search, limit))
        listed = [{"created": turn.created, **turn.result.model_dump()} for turn in turns]
        return json.dumps(listed, ensure_ascii=False, indent=2)

    def sessions(self, limit: int = 200) -> list[PastSession]:
        rows = self._database.query(
            "SELECT id, title, updated, "
            "(SELECT count(*) FROM turns WHERE session_id = sessions.id) "
            "FROM sessions ORDER BY updated DESC LIMIT ?",
            limit,
        )
        return [PastSession(*row) for row in rows]

    def state(self, session_id: str) -> str:
        """The JSON that `save_state` was last given."""
        rows = self._database.query("SELECT state FROM sessions WHERE id = ?", session_id)
        return str(rows[0]["state"]) if rows else "{}"

    def save_state(self, session_id: str, state: str) -> None:
        self._database.query("UPDATE sessions SET state = ? WHERE id = ?", state, session_id)

    def delete_session(self, session_id: str) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM turns WHERE session_id = ?", [session_id])
            connection.execute("DELETE FROM sessions WHERE id = ?", [session_id])
        # The write-ahead log would otherwise keep the deleted words readable.
        self._database.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._database.close()
