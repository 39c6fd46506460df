"""Sessions and their turns, in SQLite."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from agent.results import Playback, TurnResult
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
    CREATE INDEX turns_by_session ON turns (session_id, number);
    CREATE TABLE playbacks (
        session_id TEXT NOT NULL,
        id TEXT NOT NULL,
        playback TEXT NOT NULL,
        PRIMARY KEY (session_id, id)
    )"""
]
_TURNS = "SELECT created, result, playback FROM turns LEFT JOIN playbacks USING (session_id, id)"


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


def _past_turn(created: float, result: str, playback: str | None) -> PastTurn:
    turn = TurnResult.model_validate_json(result)
    return PastTurn(
        created, turn.played(Playback.model_validate_json(playback)) if playback else turn
    )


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

    def save_playback(self, session_id: str, turn_id: str, playback: Playback) -> None:
        """Kept apart from the turn, which may end before its reply does, or after."""
        self._database.query(
            "REPLACE INTO playbacks VALUES (?, ?, ?)",
            session_id,
            turn_id,
            playback.model_dump_json(),
        )

    def turn(self, session_id: str, turn_id: str) -> TurnResult | None:
        rows = self._database.query(
            f"{_TURNS} WHERE session_id = ? AND id = ?", session_id, turn_id
        )
        return _past_turn(*rows[0]).result if rows else None

    def turns(
        self, session_id: str | None = None, search: str = "", limit: int = -1
    ) -> list[PastTurn]:
        """Newest first; a negative limit means all."""
        scope = "session_id = ?" if session_id else "? IS NULL"
        rows = self._database.query(
            f"{_TURNS} WHERE {scope} AND instr(searchable, ?) ORDER BY number DESC LIMIT ?",
            session_id or None,
            search.casefold(),
            limit,
        )
        return [_past_turn(*row) for row in rows]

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

    def delete_turn(self, session_id: str, turn_id: str) -> None:
        with self._database.transaction() as connection:
            for table in "turns", "playbacks":
                connection.execute(
                    f"DELETE FROM {table} WHERE session_id = ? AND id = ?", [session_id, turn_id]
                )
            connection.execute(
                "DELETE FROM sessions WHERE id = ? "
                "AND NOT EXISTS (SELECT 1 FROM turns WHERE session_id = sessions.id)",
                [session_id],
            )

    def delete_session(self, session_id: str) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM turns WHERE session_id = ?", [session_id])
            connection.execute("DELETE FROM playbacks WHERE session_id = ?", [session_id])
            connection.execute("DELETE FROM sessions WHERE id = ?", [session_id])
        self._database.erase_deleted()

    def close(self) -> None:
        self._database.close()
