"""The knowledge base: its shelves, their indexing, and the sources that answer a question."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from agent.engines import Engines
from agent.intent.script import simplified
from agent.jobs import Job
from agent.knowledge.index import Index, SourceState
from agent.knowledge.indexer import Indexer
from agent.knowledge.judging import ANSWERS_FROM, Judged, judged
from agent.knowledge.quoting import quote
from agent.knowledge.retrieval import Search, search
from agent.knowledge.shelves import AddedShelf, Shelf, WorkspaceShelf
from executors.errors import Refused
from executors.reach import Source
from executors.workspace import Workspace

MOST_SOURCES = 3
_RELATED_FROM = 0.4
_GLANCE_SECONDS = 0.05
_DOCUMENTS = r"(?:the|my|our|your) (?:doc(?:ument(?:ation)?)?s?|files|notes|knowledge base)"
# Words that only say where to look, which no passage would hold.
_FRAMING = re.compile(
    rf"\b(?:according to|based on|from|in|check|search|ask|look (?:it up )?in) {_DOCUMENTS}\b[,:]?"
    rf"|^what do(?:es)? {_DOCUMENTS} say (?:about|on)\b"
    r"|^(?:请问|请|帮我)?(?:根据|按照|查一下|查查|看看)?(?:我们?的)?(?:文档|文件|资料|笔记|知识库)"
    r"(?:[里中上]面?|(?=[，,]))(?:有没有|是?怎么)?(?:说|写|提到)?[的了]?[，,]?",
    re.IGNORECASE,
)


class LibraryStatus(BaseModel):
    places: list[str]
    files: int
    passages: int
    indexing: bool
    message: str
    fraction: float
    failure: str
    problems: dict[str, str]


class Library:
    def __init__(
        self,
        folder: Path,
        workspace: Workspace | None,
        engines: Engines,
        others: Sequence[Index] = (),
    ) -> None:
        """Without a workspace it holds only what was added. `others` get their vectors here."""
        self.added = AddedShelf(folder)
        self._workspace = WorkspaceShelf(folder, workspace) if workspace else None
        self._shelves: list[Shelf] = [self.added, *filter(None, [self._workspace])]
        self._embedder, self._reranker = engines.embedder, engines.reranker
        self.indexer = Indexer(self._shelves, others, engines.embedder, folder / "indexing.lock")

    def status(self) -> LibraryStatus:
        sources = self._sources()
        problems = {key: it for shelf in self._shelves for key, it in shelf.problems.items()}
        return LibraryStatus(
            places=list(map(str, self.added.places())),
            files=len(sources),
            passages=sum(shelf.index.size for shelf in self._shelves),
            indexing=self.indexer.is_busy,
            message=self.indexer.message,
            fraction=self.indexer.fraction,
            failure=self.indexer.failure,
            problems=problems | {key: it.problem for key, it in sources.items() if it.problem},
        )

    def sources_for(
        self, question: str, path: str, job: Job, patience_seconds: float
    ) -> list[Source]:
        """Files may just have changed, so a miss waits that long for them to be read."""
        round_number = self.indexer.refresh()
        is_current = self.indexer.wait(round_number, patience_seconds if path else _GLANCE_SECONDS)
        source = self._source_named(path) if path else ""
        if path:
            name = re.escape(os.path.splitext(os.path.basename(path))[0])
            question = re.sub(rf"(?i)({name})(?:\.| dot | ?点 ?)[a-z]+", r"\1", question)
        question = _FRAMING.sub("", simplified(question)).strip() or question
        changes = self.indexer.changes
        found, is_whole = self.search(question, source, job)
        sources = self._answering(question, found, job) if is_whole or is_current else []
        if sources or is_current:
            return sources
        self.indexer.wait(round_number, patience_seconds)
        if is_whole and changes == self.indexer.changes:
            return []
        return self._answering(question, self.search(question, source, job)[0], job)

    def search(self, question: str, source: str, job: Job) -> tuple[Search, bool]:
        """What may be cited, and whether that is all: a file that has changed since may not."""
        shelves = {shelf.index: shelf for shelf in self._shelves if shelf.index.size}
        if not shelves:
            return Search({}, 1, []), True
        found = search(question, list(shelves), self._embedder.get(job), source)
        files = {(it.index, it.entry.source, it.entry.stamp) for it in found.hits}
        fresh = {key for index, key, stamp in files if shelves[index].may_cite(key, stamp)}
        hits = [hit for hit in found.hits if hit.entry.source in fresh]
        # A file of the workspace may have been added as well.
        distinct = {(it.entry.source, it.entry.passage.content): it for it in reversed(hits)}
        best_first = sorted(distinct.values(), key=lambda hit: -hit.score)
        return replace(found, hits=best_first), len(hits) == len(found.hits)

    def close(self) -> None:
        self.indexer.close()
        for shelf in self._shelves:
            shelf.close()

    def _sources(self) -> dict[str, SourceState]:
        return {key: it for shelf in self._shelves for key, it in shelf.index.sources().items()}

    def _source_named(self, path: str) -> str:
        """The key of a workspace file or an added one. A bare word may only be a title."""
        known = self._sources()
        in_workspace = self._workspace.key(path) if self._workspace else ""
        named = [key for key in known if Path(key.lower()).as_posix().endswith(f"/{path.lower()}")]
        key = in_workspace if os.path.isfile(in_workspace) else next(iter(named), "")
        if key in known and (self._has_passages(key) or not known[key].problem):
            return key
        if key in known:
            raise Refused(
                f"{path} is not indexed. {known[key].problem}",
                f"{path} 没有编入索引。{known[key].problem}",
            )
        if key or "." in path:
            raise Refused(
                f"{path} is not among the indexed documents.", f"{path} 不在已编入索引的文档里。"
            )
        return ""

    def _has_passages(self, key: str) -> bool:
        return any(shelf.index.passages_of(key) for shelf in self._shelves)

    def _answering(self, question: str, found: Search, job: Job) -> list[Source]:
        if not found.hits:
            return []
        reranker = self._reranker.get(job)
        read = judged(question, found, reranker)
        if not read or read[0].belief < ANSWERS_FROM:
            return []
        job.stop_if_cancelled()
        words = quote(question, read[0].hit.entry.passage, found, reranker)
        others = [_source(it, "") for it in read[1:MOST_SOURCES] if it.belief >= _RELATED_FROM]
        return [_source(read[0], words), *others]


def _source(it: Judged, words: str) -> Source:
    doc_id, title, _, content = it.hit.entry.passage
    score = round(it.belief, 3)
    return Source(doc_id=doc_id, title=title or doc_id, content=content, score=score, quote=words)
