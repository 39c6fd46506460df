"""Passages in one SQLite file, found by their words (FTS5) and by their vectors.

A source is what passages come from: a file, or a turn. Words are indexed at once; vectors take a
hundred times as long, and follow in the order of the passages' ids. Each sentence has one, which
ranks a candidate; their mean is what finds it.
"""

import json
import threading
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent.knowledge.embedder import Embedder
from agent.knowledge.passages import pieces_of
from agent.knowledge.terms import terms
from agent.knowledge.vectors import Vector, Vectors, quantized
from executors.database import Database

_MIGRATIONS = [
    """CREATE TABLE sources (
        key TEXT PRIMARY KEY,
        stamp TEXT NOT NULL,
        problem TEXT NOT NULL,
        created REAL NOT NULL
    );
    CREATE INDEX sources_by_time ON sources (stamp, created);
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        source TEXT NOT NULL,
        doc_id TEXT NOT NULL,
        title TEXT NOT NULL,
        heading TEXT NOT NULL,
        content TEXT NOT NULL
    );
    CREATE INDEX passages_by_source ON passages (source);
    CREATE TABLE vectors (id INTEGER PRIMARY KEY, vector BLOB NOT NULL);
    CREATE TABLE sentences (id INTEGER PRIMARY KEY, vectors BLOB NOT NULL);
    CREATE VIRTUAL TABLE words USING fts5(terms, tokenize = ascii);
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, row);
    CREATE TABLE totals (passages INTEGER NOT NULL, deletions INTEGER NOT NULL);
    INSERT INTO totals VALUES (0, 0);
    CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
        UPDATE totals SET passages = passages + 1;
    END;
    CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
        DELETE FROM words WHERE rowid = old.id;
        DELETE FROM vectors WHERE id = old.id;
        DELETE FROM sentences WHERE id = old.id;
        UPDATE totals SET passages = passages - 1, deletions = deletions + 1;
    END"""
]
_WRITTEN_AT_ONCE = 200
_UNEMBEDDED = "FROM passages WHERE id > (SELECT ifnull(max(id), 0) FROM vectors)"
_PASSAGE = "doc_id, title, heading, content"
_AMONG = "IN (SELECT value FROM json_each(?))"


class Passage(NamedTuple):
    doc_id: str
    title: str
    heading: str
    content: str

    def in_context(self, words: str = "") -> str:
        """The passage, or some of its words, after what names their subject."""
        return f"{' '.join(filter(None, [self.title, self.heading]))}. {words or self.content}"


class SourceState(NamedTuple):
    stamp: str
    problem: str
    created: float


@dataclass(frozen=True)
class Entry:
    passage: Passage
    source: str
    stamp: str
    created: float
    terms: list[str]
    sentence_vectors: bytes | None


def meanings_of(passage: Passage, embedder: Embedder) -> NDArray[np.float32]:
    """A vector for each of its sentences."""
    return embedder.meanings([*map(passage.in_context, pieces_of(passage.content))])


class Index:
    def __init__(self, file: Path) -> None:
        self._database = Database(file, _MIGRATIONS, durable=False)
        self._vectors, self._deletions_at_load = Vectors(), 0
        self._searching = threading.Lock()

    @property
    def size(self) -> int:
        return int(self._database.query("SELECT passages FROM totals")[0][0])

    @property
    def unembedded(self) -> int:
        return int(self._database.query(f"SELECT count(*) {_UNEMBEDDED}")[0][0])

    def sources(self) -> dict[str, SourceState]:
        rows = self._database.query("SELECT key, stamp, problem, created FROM sources")
        return {key: SourceState(*state) for key, *state in rows}

    def passages_of(self, source: str) -> dict[Passage, int]:
        rows = self._database.query(f"SELECT id, {_PASSAGE} FROM passages WHERE source = ?", source)
        return {Passage(*passage): number for number, *passage in rows}

    def put(
        self,
        source: str,
        stamp: str,
        passages: Iterable[Passage],
        problem: str = "",
        between_batches: Callable[[], None] = lambda: None,
    ) -> None:
        """Passages that the source already had keep their vectors. Its stamp is written last."""
        self._note(source, "", "")
        old, wanted = self.passages_of(source), dict.fromkeys(passages)
        gone = [number for passage, number in old.items() if passage not in wanted]
        self._database.query(f"DELETE FROM passages WHERE id {_AMONG}", json.dumps(gone))
        new = [passage for passage in wanted if passage not in old]
        for at in range(0, len(new), _WRITTEN_AT_ONCE):
            between_batches()
            with self._database.transaction() as connection:
                for passage in new[at : at + _WRITTEN_AT_ONCE]:
                    _insert(connection, source, passage)
        self._note(source, stamp, problem)

    def remove(self, sources: Collection[str]) -> None:
        """For good: FTS5 and the write-ahead log would otherwise keep the words readable."""
        if not sources:
            return
        keys = json.dumps(list(sources))
        with self._database.transaction() as connection:
            connection.execute(f"DELETE FROM sources WHERE key {_AMONG}", [keys])
            if connection.execute(f"DELETE FROM passages WHERE source {_AMONG}", [keys]).rowcount:
                connection.execute("INSERT INTO words (words) VALUES ('optimize')")
        self._database.erase_deleted()

    def embed_next(self, embedder: Embedder) -> bool:
        """Gives one more passage its vectors. False once all have them."""
        query = f"SELECT id, {_PASSAGE} {_UNEMBEDDED} ORDER BY id LIMIT 1"
        for number, *fields in self._database.query(query):
            meanings = meanings_of(Passage(*fields), embedder)
            with self._database.transaction() as connection:
                for table, vectors in ("vectors", meanings.mean(axis=0)), ("sentences", meanings):
                    connection.execute(
                        f"INSERT OR IGNORE INTO {table} SELECT id, ? FROM passages WHERE id = ?",
                        [quantized(vectors).tobytes(), number],
                    )
            return True
        return False

    def frequencies(self, wanted: Collection[str]) -> dict[str, int]:
        """In how many passages each term stands."""
        query = f"SELECT term, doc FROM vocabulary WHERE term {_AMONG}"
        return dict(map(tuple, self._database.query(query, json.dumps(list(wanted)))))

    def candidates(
        self, wanted: Collection[str], vector: Vector, count: int, source: str
    ) -> list[Entry]:
        """The best `count` by words and the best by meaning, from one source if it is named."""
        scope = (
            "AND +rowid IN (SELECT id FROM passages WHERE source = ?3)" if source else "AND ?3 = ''"
        )
        if source:
            query = "SELECT id, vector FROM vectors JOIN passages USING (id) WHERE source = ?"
            own = Vectors()
            own.extend(self._database.query(query, source))
            ids = own.nearest(vector, count)
        else:
            ids = self._nearest(vector, count)
        if wanted:
            query = f"SELECT rowid FROM words(?1) WHERE true {scope} ORDER BY bm25(words) LIMIT ?2"
            any_term = " OR ".join(f'"{term}"' for term in wanted)
            ids += [row[0] for row in self._database.query(query, any_term, count, source)]
        rows = self._database.query(
            f"SELECT source, stamp, created, terms, vectors, {_PASSAGE} "
            "FROM passages JOIN sources ON key = source JOIN words ON words.rowid = passages.id "
            f"LEFT JOIN sentences USING (id) WHERE passages.id {_AMONG}",
            json.dumps(ids),
        )
        return [
            Entry(Passage(*rest), key, stamp, created, held.split(), data)
            for key, stamp, created, held, data, *rest in rows
        ]

    def newest(
        self, stamp: str, since: float, until: float, limit: int
    ) -> list[tuple[str, float, Passage]]:
        """With their sources' keys and times."""
        rows = self._database.query(
            f"SELECT key, created, {_PASSAGE} FROM sources "
            "JOIN passages ON key = source WHERE stamp = ? AND created BETWEEN ? AND ? "
            "ORDER BY created DESC LIMIT ?",
            *(stamp, since, until, limit),
        )
        return [(key, created, Passage(*rest)) for key, created, *rest in rows]

    def close(self) -> None:
        self._database.close()

    def _nearest(self, vector: Vector, count: int) -> list[int]:
        """First reads what was written since, by this process or another."""
        with self._searching:
            ((deletions,),) = self._database.query("SELECT deletions FROM totals")
            dead = deletions - self._deletions_at_load
            if dead > max(count, len(self._vectors.ids) // 200):
                self._vectors, self._deletions_at_load, dead = Vectors(), deletions, 0
            last = self._vectors.ids[-1] if self._vectors.ids else 0
            rows = self._database.query("SELECT id, vector FROM vectors WHERE id > ?", last)
            self._vectors.extend(rows)
            return self._vectors.nearest(vector, count + min(dead, count))

    def _note(self, source: str, stamp: str, problem: str) -> None:
        self._database.query(
            "REPLACE INTO sources VALUES (?, ?, ?, ?)", source, stamp, problem, time.time()
        )


def _insert(connection: Connection, source: str, passage: Passage) -> None:
    row = connection.execute(
        "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)", [source, *passage]
    )
    connection.execute(
        "INSERT INTO words (rowid, terms) VALUES (?, ?)",
        [row.lastrowid, " ".join(terms(passage.in_context()))],
    )
