"""Keeps the indexes in step with their files, on a thread that sleeps until it is asked."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from agent.foreground import is_quiet
from agent.knowledge import extraction
from agent.knowledge.embedder import Embedder
from agent.knowledge.index import Index
from agent.knowledge.shelves import Shelf
from agent.loading import Loading
from executors.errors import Cancelled, SaysoError
from executors.fingerprint import stamp_of

logger = logging.getLogger(__name__)

# A round with no more new passages than this ends only when they have their vectors too.
FEW_PASSAGES = 20
_POLL_SECONDS = 0.02


class Indexer:
    def __init__(
        self,
        shelves: Sequence[Shelf],
        others: Sequence[Index],
        embedder: Loading[Embedder],
        lock_file: Path,
    ) -> None:
        """`others` are filled elsewhere, and only get their vectors here."""
        self.message, self.fraction = "", 0.0
        self.failure = ""
        self.changes = 0
        """Grows whenever a search could find something else than before."""
        self._shelves = shelves
        self._indexes = [*others, *(shelf.index for shelf in shelves)]
        self._embedder = embedder
        self._lock = FileLock(lock_file)
        self._changed = threading.Condition()
        self._asked = self._read = self._finished = self._waiters = 0
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, name="indexer", daemon=True)

    @property
    def has_started(self) -> bool:
        return bool(self._thread.ident)

    @property
    def is_reading(self) -> bool:
        return self._read < self._asked

    @property
    def is_busy(self) -> bool:
        return self._finished < self._asked

    def refresh(self, *, if_started: bool = False) -> int:
        """Asks for a round of looking at every file, and gives that round's number."""
        with self._changed:
            if not self.has_started and not self._is_closed and not if_started:
                self._thread.start()
            self._asked += self.has_started
            self._changed.notify_all()
            return self._asked

    def wait(self, round_number: int, seconds: float, *, for_vectors: bool = False) -> bool:
        def is_done() -> bool:
            reached = self._finished if for_vectors else self._read
            return reached >= round_number or self._is_closed

        with self._changed:
            self._waiters += 1
            try:
                return self._changed.wait_for(is_done, seconds)
            finally:
                self._waiters -= 1

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        if self.has_started:
            self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self.is_busy or self._is_closed)
                number = self._asked
            if self._is_closed:
                return
            try:
                self._round(number)
                self.failure = ""
            except Cancelled:
                continue
            except Exception as error:
                self.failure = f"Indexing stopped. {error}"
                logger.error("%s", self.failure, exc_info=not isinstance(error, SaysoError))
            with self._changed:
                self.message, self.fraction = "", 0
                self._read = self._finished = number
                self._changed.notify_all()

    def _round(self, number: int) -> None:
        while not self._lock.is_locked:  # `sayso kb add` indexes in a process of its own
            self._stand_back()
            with suppress(Timeout):
                self._lock.acquire(_POLL_SECONDS)
        try:
            for shelf in self._shelves:
                self._read_changes(shelf)
        finally:
            self._lock.release()
        waiting = sum(index.unembedded for index in self._indexes)
        if 0 < waiting <= FEW_PASSAGES and self._embedder.state == "ready":
            self._embed(waiting, lambda: False)
        with self._changed:
            self._read = number
            self._changed.notify_all()
        if waiting:
            self._embed(waiting, lambda: self._asked > number)

    def _read_changes(self, shelf: Shelf) -> None:
        files, known = shelf.files(), shelf.index.sources()
        stamps = {key: stamp for key in files if (stamp := stamp_of(key))}
        shelf.index.remove(known.keys() - stamps.keys())
        changed = [key for key in stamps if key not in known or known[key].stamp != stamps[key]]
        for number, key in enumerate(changed):
            self._stand_back()
            if not shelf.holds(key):
                continue
            self.message, self.fraction = f"Reading {files[key]}", number / len(changed)
            with suppress(FileNotFoundError):
                problem = shelf.too_large(key)
                passages, problem = (
                    ([], problem) if problem else extraction.read(Path(key), files[key])
                )
                shelf.index.put(key, stamps[key], passages, problem, self._stand_back)
                self.changes += 1

    def _embed(self, waiting: int, is_overtaken: Callable[[], bool]) -> None:
        self._embedder.start()
        while self._embedder.state == "loading" and not is_overtaken():
            self.message = self._embedder.message
            self._stand_back()
            self._embedder.wait(_POLL_SECONDS)
        done = 0
        for index in self._indexes:
            while True:
                self._stand_back()
                if is_overtaken():
                    raise Cancelled
                if not index.embed_next(self._embedder.get()):
                    break
                done, self.changes = done + 1, self.changes + 1
                self.message = f"Working out meanings: {done:,} of {max(done, waiting):,} passages"
                self.fraction = min(1, done / waiting)

    def _stand_back(self) -> None:
        """Turns go first, unless one of them is waiting for this very work."""
        while not (self._is_closed or self._waiters or is_quiet(_POLL_SECONDS)):
            pass
        if self._is_closed:
            raise Cancelled
