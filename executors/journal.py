"""Commits staged changes whole, recovers from crashes, and keeps what undo needs."""

import json
import os
import sqlite3
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from executors.database import Database
from executors.errors import Phrase, Refused, SaysoError
from executors.fingerprint import FOLDER
from executors.stage import Folder, Stage, Stored
from executors.transaction import Entry, Transaction, remove_tree
from executors.workspace import Workspace

MAX_UNDO_BYTES = 2_000_000_000
MOST_KEPT_BYTES = 10_000_000_000

_MIGRATIONS = [
    """CREATE TABLE commits (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        session_id TEXT NOT NULL,
        state TEXT NOT NULL,  -- preparing, applying, applied, done
        description TEXT NOT NULL,
        entries TEXT NOT NULL DEFAULT '[]',
        kept_bytes INTEGER NOT NULL,  -- of its copies; 0 once they are dropped
        is_undo INTEGER NOT NULL,  -- 0 again for the undo of an undo
        taken_back INTEGER NOT NULL DEFAULT 0  -- the number of the commit that did
    );
    CREATE INDEX commits_by_session ON commits (session_id, number);
    CREATE INDEX commits_with_copies ON commits (number, kept_bytes) WHERE kept_bytes > 0;
    CREATE INDEX unfinished_commits ON commits (state) WHERE state != 'done'"""
]
_ENTRIES = TypeAdapter(list[Entry])


@dataclass(frozen=True)
class Commit:
    id: str
    session_id: str
    description: Phrase
    """In the past tense. An undo or redo keeps that of the change that it is about."""
    entries: list[Entry]
    is_undo: bool
    taken_back: bool


class Journal:
    def __init__(self, workspace: Workspace, folder: Path, lock_file: Path) -> None:
        """Every process that works on this workspace must pass the same `lock_file`."""
        self._workspace = workspace
        self._backups = folder / "undo"
        self._database = Database(folder / "journal.db", _MIGRATIONS, durable=True)
        self._lock = FileLock(lock_file)
        with self._lock:
            self._recover()

    def commit(self, stage: Stage, session_id: str, description: Phrase) -> str:
        check_undoable(stage)
        commit_id = uuid.uuid4().hex
        try:
            with self._lock:
                self._recover()
                stage.check_unchanged()
                self._commit(commit_id, stage, session_id, description)
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise SaysoError(
                f"The change could not be saved ({cause}). Nothing was changed.",
                f"无法保存（{cause}），没有改动任何文件。",
            ) from error
        return commit_id

    def get(self, commit_id: str) -> Commit | None:
        """A commit, or the redo that has taken its place."""
        redo = (
            "number = (SELECT undo.taken_back FROM commits AS undo "
            "JOIN commits AS own ON undo.number = own.taken_back WHERE own.id = ?)"
        )
        commit = self._newest("id = ?", commit_id)
        while commit and (redone := self._newest(redo, commit.id)):
            commit = redone
        return commit

    def latest(self, session_id: str | None, *, is_undo: bool) -> Commit | None:
        """The newest commit that still stands, of one session or of any."""
        if session_id is None:
            return self._newest("NOT taken_back AND is_undo = ?", is_undo)
        return self._newest(
            "NOT taken_back AND is_undo = ? AND session_id = ?", is_undo, session_id
        )

    def stage_undo(self, commit: Commit, stage: Stage) -> None:
        if commit.taken_back or commit.id in stage.undoes:
            raise _already_taken_back(commit)
        for entry in commit.entries:
            if stage.before(entry.path) != entry.after or entry.path in stage.nodes:
                raise Refused(
                    f"{entry.path} has changed since then, and I won't overwrite that.",
                    f"{entry.path} 之后又改动过，我不会覆盖这些改动。",
                )
        moved_to = {entry.moved_from: entry.path for entry in commit.entries}
        for entry in reversed(commit.entries):
            # A folder stays if the user has put something of their own in it.
            if entry.after != FOLDER or stage.tree(entry.path) == [entry.path]:
                stage.put(entry.path, None)
        for number, entry in enumerate(commit.entries):
            now_at = moved_to.get(entry.path)
            if entry.before == FOLDER:
                stage.put(entry.path, Folder(entry.old_folder_mode, now_at))
            elif entry.before and stage.is_folder(entry.path):
                raise Refused(
                    f"{entry.path} is now a folder that holds your files.",
                    f"{entry.path} 现在是一个装着你的文件的文件夹。",
                )
            elif entry.before and now_at:
                stage.put(entry.path, Stored(self._workspace.root / now_at, now_at))
            elif entry.before:
                stage.put(entry.path, self._backup(commit, number))
        if not stage.nodes:
            raise Refused(
                "That folder now holds other files, so I won't remove it.",
                "那个文件夹里已经有别的文件，所以我不会删除它。",
            )
        stage.undoes.append(commit.id)

    def drop_all_copies(self) -> int:
        with self._lock:
            self._recover()
            return self._drop_copies_beyond(0)

    def close(self) -> None:
        self._database.close()

    def _backup(self, commit: Commit, number: int) -> Stored:
        if not os.path.lexists(file := self._backups / commit.id / str(number)):
            raise Refused(
                f"The copy kept for undo is gone from {self._backups}.",
                f"{self._backups} 里用于撤销的副本已经不在了。",
            )
        return Stored(file)

    def _commit(self, commit_id: str, stage: Stage, session_id: str, description: Phrase) -> None:
        is_undo = False
        for undone in filter(None, (self._newest("id = ?", known) for known in stage.undoes)):
            if undone.taken_back:
                raise _already_taken_back(undone)
            # A command that does more than take one commit back is a change of its own.
            if stage.nodes.keys() <= {entry.path for entry in undone.entries}:
                is_undo, description = not undone.is_undo, undone.description
        transaction = Transaction(self._workspace, commit_id, [])
        try:
            self._database.query(
                "INSERT INTO commits (id, session_id, state, description, is_undo, kept_bytes) "
                "VALUES (?, ?, 'preparing', ?, ?, ?)",
                commit_id,
                session_id,
                json.dumps(description),
                is_undo,
                _lost_bytes(stage),
            )
            transaction.prepare(stage, self._backups / commit_id)
            stage.check_unchanged()  # copying large files takes a while
            self._apply(commit_id, transaction, stage.undoes)
        except Exception:
            # Done here and not from the database, which a full disk may have stopped.
            self._abandon(commit_id, transaction)
            raise
        self._finish(commit_id, transaction)

    def _apply(self, commit_id: str, transaction: Transaction, undoes: list[str]) -> None:
        entries = json.dumps(_ENTRIES.dump_python(transaction.entries))
        self._database.query(
            "UPDATE commits SET state = 'applying', entries = ? WHERE id = ?", entries, commit_id
        )
        transaction.apply()
        with self._database.transaction() as connection:
            connection.execute("UPDATE commits SET state = 'applied' WHERE id = ?", [commit_id])
            connection.executemany(
                "UPDATE commits SET taken_back = (SELECT number FROM commits WHERE id = ?) "
                "WHERE id = ?",
                [[commit_id, undone] for undone in undoes],
            )

    def _finish(self, commit_id: str, transaction: Transaction) -> None:
        """The commit already stands; tidying that fails is tried again by the next one."""
        with suppress(OSError, sqlite3.Error):
            transaction.clean_up()
            self._database.query("UPDATE commits SET state = 'done' WHERE id = ?", commit_id)
            self._drop_copies_beyond(MOST_KEPT_BYTES)

    def _drop_copies_beyond(self, most_bytes: int) -> int:
        """The oldest go first. Gives the bytes that were freed."""
        rows = self._database.query(
            "SELECT id, kept_bytes FROM commits WHERE state = 'done' AND number IN ("
            "SELECT number FROM (SELECT number, sum(kept_bytes) OVER (ORDER BY number DESC) "
            "AS total FROM commits WHERE kept_bytes > 0) WHERE total > ?)",
            most_bytes,
        )
        for commit_id, _ in rows:
            if (self._backups / commit_id).exists():
                remove_tree(self._backups / commit_id)
            self._database.query("UPDATE commits SET kept_bytes = 0 WHERE id = ?", commit_id)
        return sum(size for _, size in rows)

    def _abandon(self, commit_id: str, transaction: Transaction) -> None:
        try:
            transaction.roll_back()
        except OSError as error:
            raise SaysoError(
                f"An unfinished change could not be rolled back ({error.strerror}). Your files "
                f"are safe in .sayso-{commit_id}. Fix the cause and start Sayso again.",
                f"未完成的改动无法回退（{error.strerror}）。你的文件保存在 .sayso-{commit_id} 里，"
                "请排除原因后重新启动 Sayso。",
            ) from error
        with suppress(OSError, sqlite3.Error):
            if (self._backups / commit_id).exists():
                remove_tree(self._backups / commit_id)
            transaction.clean_up()
            self._database.query("DELETE FROM commits WHERE id = ?", commit_id)

    def _recover(self) -> None:
        for row in self._database.query("SELECT * FROM commits WHERE state != 'done'"):
            transaction = Transaction(self._workspace, row["id"], _entries(row))
            if row["state"] == "applied":
                self._finish(row["id"], transaction)
            else:
                self._abandon(row["id"], transaction)

    def _newest(self, condition: str, *values: object) -> Commit | None:
        rows = self._database.query(
            f"SELECT * FROM commits WHERE state IN ('applied', 'done') AND {condition} "
            "ORDER BY number DESC LIMIT 1",
            *values,
        )
        for row in rows:
            description = Phrase(*json.loads(row["description"]))
            flags = bool(row["is_undo"]), bool(row["taken_back"])
            return Commit(row["id"], row["session_id"], description, _entries(row), *flags)
        return None


def _entries(row: sqlite3.Row) -> list[Entry]:
    return _ENTRIES.validate_python(json.loads(row["entries"]))


def _already_taken_back(commit: Commit) -> Refused:
    if commit.is_undo:
        return Refused("That change has already been redone.", "这个改动已经重做了。")
    return Refused("That change has already been undone.", "这个改动已经撤销了。")


def _lost_bytes(stage: Stage) -> int:
    moved_away = set(stage.moves().values())
    lost = (stage.seen[path] for path in stage.nodes if path not in moved_away)
    return sum(found.size for found in lost if found)


def check_undoable(stage: Stage) -> None:
    if _lost_bytes(stage) > MAX_UNDO_BYTES:
        limit = f"{MAX_UNDO_BYTES // 10**9} GB"
        raise Refused(
            f"That would remove more than the {limit} that I can keep for undo, so I won't.",
            f"这会删掉超过 {limit} 的内容，无法保留以供撤销，所以我不会这么做。",
        )
