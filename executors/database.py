"""SQLite files with numbered migrations."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from executors.errors import SaysoError


class Database:
    """`migrations[n]` takes the file from version n to n + 1. Released ones never change."""

    def __init__(self, file: Path, migrations: Sequence[str], *, durable: bool) -> None:
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._lock = threading.RLock()
        self._connection = connection = sqlite3.connect(file, timeout=30, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        with FileLock(f"{file}.lock"):
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            connection.execute("PRAGMA secure_delete = ON")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > len(migrations):
                raise SaysoError(f"{file} was written by a newer Sayso. Upgrade to open it.")
            for reached, script in enumerate(migrations[version:], version + 1):
                connection.executescript(
                    f"BEGIN; {script}; PRAGMA user_version = {reached}; COMMIT"
                )

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._connection:
            yield self._connection

    def query(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self.transaction() as connection:
            return connection.execute(statement, values).fetchall()

    def erase_deleted(self) -> None:
        """The write-ahead log would otherwise keep deleted words readable."""
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            self._connection.close()
