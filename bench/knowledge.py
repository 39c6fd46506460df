"""`python -m bench knowledge`: retrieval and answers on a question set, and speed at scale."""

import json
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random
from sqlite3 import connect
from typing import Any

import numpy as np
from tqdm import tqdm

from agent.cli.kb import catch_up
from agent.jobs import Job, ms_since
from agent.knowledge.index import Passage
from agent.knowledge.judging import judged
from agent.knowledge.quoting import MOST_WORDS, length_in_words
from agent.knowledge.vectors import quantized
from agent.places import knowledge_folder
from agent.runtime import Runtime
from bench import report
from bench.inputs import read_rows, sample
from bench.scratch import first_turn, scratch_runtime
from executors.fingerprint import stamp_of
from executors.key_sentences import sentences

Row = dict[str, Any]


def run(options: Namespace) -> None:
    documents = [row for row in read_rows(options.documents, "doc_id") if row.get("in_kb", True)]
    questions = read_rows(options.questions, "question", "answers")
    with indexed(documents) as runtime:
        kinds = {
            name: sample([it for it in questions if _kind(it) == name], options)
            for name in sorted(set(map(_kind, questions)))
        }
        if options.passages:
            _pad(runtime, documents, options.passages, options.seed)
        size = f"{runtime.library.status().passages:,} passages; {options.questions.name}"
        report.heading("Answers from documents", runtime.settings, size)
        if options.passages:
            _speed(runtime, kinds["answerable"])
        else:
            _accuracy(runtime, kinds)


@contextmanager
def indexed(documents: list[Row]) -> Iterator[Runtime]:
    with scratch_runtime({}) as runtime:
        runtime.library.added.upload("all.jsonl", "\n".join(map(json.dumps, documents)).encode())
        catch_up(runtime.library, for_vectors=True)
        runtime.engines.reranker.get()
        yield runtime


def _kind(question: Row) -> str:
    if not question.get("in_kb", True):
        return "not indexed"
    return (
        "answerable" if question["answers"] and question.get("answerable", True) else "unanswerable"
    )


def _accuracy(runtime: Runtime, kinds: dict[str, list[Row]]) -> None:
    rows = []
    for name, questions in kinds.items():
        asked = tqdm(questions, leave=False, disable=None)
        results = [first_turn(runtime, text=it["question"], documents_only=True) for it in asked]
        right = (
            length_in_words(result.answer_text) <= MOST_WORDS
            and result.status == "done"
            and any(span in result.answer_text for span in it["answers"])
            for it, result in zip(questions, results, strict=True)
        )
        rows.append(
            {
                "Questions": name,
                "Refused": report.share(it.status == "refused" for it in results),
                "Short answer with a gold span": report.share(right)
                if name == "answerable"
                else "",
                **report.spread([it.latency_ms["turn_total_ms"] for it in results]),
            }
        )
    report.table(rows)
    _speed(runtime, kinds["answerable"])


def _speed(runtime: Runtime, questions: list[Row]) -> None:
    """Retrieval alone: up to the ranked passages, before any words are picked from them."""
    ms: dict[str, list[float]] = {"words and vectors": [], "with reranking": []}
    places: dict[str, list[bool]] = {name: [] for name in ms}
    runtime.library.search("warm up", "", Job("", ""))
    for it in tqdm(questions, leave=False, disable=None):
        started = time.perf_counter()
        found, _ = runtime.library.search(it["question"], "", Job("", ""))
        ms["words and vectors"].append(ms_since(started))
        read = [own.hit for own in judged(it["question"], found, runtime.engines.reranker.get())]
        ms["with reranking"].append(ms_since(started))
        reranked = read + [hit for hit in found.hits if not any(hit is own for own in read)]
        for name, hits in zip(ms, (found.hits, reranked), strict=True):
            places[name].append(it["doc_id"] in [hit.entry.passage.doc_id for hit in hits[:3]])
    report.table(
        [
            {
                "Retrieval": name,
                "In the top three": report.share(places[name]),
                **report.spread(own),
            }
            for name, own in ms.items()
        ]
    )


def _pad(runtime: Runtime, documents: list[Row], total: int, seed: int) -> None:
    """Adds passages of shuffled words, so terms are as common as in real text. Embedding them would
    take hours, and an exact search costs the same whatever the vectors are, so they are random."""
    random, library = Random(seed), runtime.library
    text = " ".join(row.get("content") or row["text"] for row in documents)
    words = text.split() if text.isascii() or text.count(" ") > len(text) / 10 else _pairs(text)
    count = total - library.status().passages
    fillers = (
        Passage(f"filler {n}", "", "", " ".join(random.choices(words, k=120))) for n in range(count)
    )
    place = str(library.added.upload("filler.txt", b""))
    library.added.index.put(place, stamp_of(place), fillers)
    width = len(runtime.engines.embedder.get().meanings(["width"])[0])
    noise = np.random.default_rng(seed).standard_normal((count, width), np.float32)
    with (
        closing(connect(Path(knowledge_folder(runtime.settings), "added.db"))) as database,
        database,
    ):
        ids = database.execute("SELECT id FROM passages WHERE source = ?", [place]).fetchall()
        vectors = ((n, quantized(own).tobytes()) for (n,), own in zip(ids, noise, strict=True))
        database.executemany("INSERT INTO vectors VALUES (?, ?)", vectors)


def _pairs(text: str) -> list[str]:
    return [line[at : at + 2] for line in sentences(text) for at in range(0, len(line), 2)]
