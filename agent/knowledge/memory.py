"""What outlasts a session: facts that the user told, and the changes that were made."""

import json
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

import prompts
from agent.intent.script import plain
from agent.knowledge.embedder import Embedder
from agent.knowledge.index import Index, Passage
from agent.knowledge.periods import period_in
from agent.knowledge.retrieval import Hit, search
from agent.knowledge.terms import terms
from agent.loading import Loading
from agent.results import TurnResult
from executors import languages
from executors.reach import Remembered

FACT, CHANGE = "fact", "change"
MOST_RECALLED, MOST_LISTED = 3, 10
RELATED_FROM = 0.62
_NEARLY_AS_GOOD = 0.1
_MOST_SAID_CHARACTERS = 300
_MOST_EMBEDDED_WHILE_ASKED = 40

_ABOUT_WORK = re.compile(
    r"^(?!.*(?:tell|told|remember|告诉|记))"
    r".*(?:\b(?:work|d[oi]\w* (?:we|i)\b|made|creat|wr[io]t|chang|call|nam)|[做干写建改叫])"
)
# What people call a file is seldom in the words that they made it with.
_KINDS = {
    "code": "script code program function file 脚本 代码 程序 函数 文件",
    "file": "file document note 文件 文档 笔记",
    "folder": "folder directory 文件夹 目录",
}


class Memories:
    """A memory's key names its session and its turn or commit."""

    def __init__(self, file: Path, embedder: Loading[Embedder]) -> None:
        self.index = Index(file)
        self._embedder = embedder

    def keep_fact(self, session_id: str, turn_id: str, fact: str) -> None:
        key = json.dumps([session_id, turn_id, plain(fact)[:40]])
        self.index.put(key, FACT, [Passage(FACT, "", "", fact)])

    def keep_change(self, result: TurnResult) -> None:
        """The "yes" that made it reports the same commit, and is passed over."""
        key = json.dumps([result.session_id, result.commit_id])
        if self.index.passages_of(key) or any(step.intent == "undo" for step in result.steps):
            return
        kinds = {
            "code" if languages.of_file(change.path) else "folder" if change.is_folder else "file"
            for change in result.changes
        }
        title = " ".join(_KINDS[kind] for kind in sorted(kinds))
        said = result.user_text[:_MOST_SAID_CHARACTERS]
        self.index.put(key, CHANGE, [Passage(CHANGE, title, result.answer_text, said)])

    def newest(
        self, kind: str, limit: int = -1, since: float = 0, until: float = 1e18
    ) -> list[Remembered]:
        rows = self.index.newest(kind, since, until, limit)
        return [Remembered(key, created, it.content, it.heading) for key, created, it in rows]

    def facts_about(self, subject: str) -> list[Remembered]:
        return [_remembered(hit) for hit in self._related_facts(subject)]

    def recall(self, question: str) -> list[Remembered]:
        question, since, until = period_in(plain(question))
        if not terms(subject := _recall_word().sub(" ", question)):
            # In "what is my name?", a word for asking is itself the subject.
            if told := [_remembered(hit) for hit in self._related_facts(question) if hit.coverage]:
                return told[:MOST_RECALLED]
            return self.newest(
                CHANGE if _ABOUT_WORK.search(question) else FACT, MOST_LISTED, since, until
            )
        hits = self._related(subject, question)
        # The answer gives its date, so one from another time is still of use.
        hits = [hit for hit in hits if since <= hit.entry.created < until] or hits
        near = [_remembered(hit) for hit in hits if hit.score > hits[0].score - _NEARLY_AS_GOOD]
        return sorted(near, key=lambda it: -it.created)[:MOST_RECALLED]

    def forget(self, keys: Collection[str]) -> None:
        self.index.remove(keys)

    def forget_all_of(self, *session_and_turn: str) -> None:
        start = json.dumps(session_and_turn).removesuffix("]") + ","
        self.forget([key for key in self.index.sources() if key.startswith(start)])

    def _related_facts(self, subject: str) -> list[Hit]:
        return [hit for hit in self._related(subject, subject) if hit.entry.stamp == FACT]

    def _related(self, words: str, meaning: str) -> list[Hit]:
        if not self.index.size:
            return []
        embedder = self._embedder.get()
        for _ in range(_MOST_EMBEDDED_WHILE_ASKED):
            if not self.index.embed_next(embedder):
                break
        hits = search(words, [self.index], embedder, meaning=meaning).hits
        return [hit for hit in hits if hit.score >= RELATED_FROM]


def commit_of(change: Remembered) -> str:
    return str(json.loads(change.key)[1])


def _remembered(hit: Hit) -> Remembered:
    entry = hit.entry
    return Remembered(entry.source, entry.created, entry.passage.content, entry.passage.heading)


@cache
def _recall_word() -> re.Pattern[str]:
    words = sorted(" ".join(prompts.lines("recall_words.txt")).split(), key=len, reverse=True)
    return re.compile("|".join(rf"\b{word}\b" if word.isascii() else word for word in words))
