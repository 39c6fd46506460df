"""Reads a file as passages. Each format's library loads when the first such file is met."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from agent.knowledge.index import Passage
from agent.knowledge.passages import passages_in
from agent.knowledge.unpacking import unpacked
from agent.surrogates import without_surrogates
from agent.tables import Table
from executors import languages
from executors.errors import SaysoError
from executors.text_files import decode, plain_newlines

Reader = Callable[[Path, Passage], Iterator[Passage]]
"""Fills in the blank passage, which names the file. May raise after it has given what it could."""

_MARKDOWN_HEADING = re.compile(r"^```(?s:.*?)^```|^#{1,6} +(.+)", re.MULTILINE)
_HEADINGS = {f"h{level}": ["heading"] for level in range(1, 7)}
_MOST_NAMED = 5
_MOST_HEADING_CHARACTERS = 200


def reader_for(name: str) -> Reader | None:
    extension = name.rpartition(".")[2].lower() if "." in name else ""
    is_prose = name.upper() in ("README", "LICENSE", "CHANGELOG", "NOTES", "TODO")
    return _READERS.get(extension) or (
        _plain if is_prose else _code if languages.of_file(name) else None
    )


def read(file: Path, doc_id: str) -> tuple[list[Passage], str]:
    """The passages, and what kept the file, or a part of it, from being read."""
    passages: list[Passage] = []
    reader = reader_for(file.name) or _plain
    try:
        for passage in reader(file, Passage(doc_id, re.sub("[_-]+", " ", file.stem), "", "")):
            passages.append(passage)
    except SaysoError as error:
        return passages, str(error)
    except Exception as error:  # parsers of damaged files raise whatever they like
        cause = error.strerror if isinstance(error, OSError) else str(error)[:200]
        return passages, f"It cannot be read: {cause or type(error).__name__}"
    return passages, ""


def _text(file: Path) -> str:
    return plain_newlines(decode(file.read_bytes(), file.name).text)


def _filled(
    blank: Passage, text: str, heading: str = "", *, is_prose: bool = True
) -> Iterator[Passage]:
    heading = " ".join(heading.split())[:_MOST_HEADING_CHARACTERS]
    for content in passages_in(text, is_prose=is_prose):
        yield blank._replace(heading=heading, content=content)


def _sections(blank: Passage, text: str, headings: Iterable[tuple[int, int]]) -> Iterator[Passage]:
    """The first heading usually names the whole document, so it goes with each later one."""
    first = ""
    for (start, end), (following, _) in pairwise([(0, 0), *headings, (len(text), 0)]):
        heading = text[start:end].strip("# \n")
        yield from _filled(blank, text[end:following].strip() or heading, f"{first} {heading}")
        first = first or heading


def _plain(file: Path, blank: Passage) -> Iterator[Passage]:
    return _filled(blank, _text(file))


def _code(file: Path, blank: Passage) -> Iterator[Passage]:
    return _filled(blank._replace(title=file.name), _text(file), is_prose=False)


def _markdown(file: Path, blank: Passage) -> Iterator[Passage]:
    text = _text(file)
    return _sections(blank, text, (it.span() for it in _MARKDOWN_HEADING.finditer(text) if it[1]))


def _markup(html: str, blank: Passage) -> Iterator[Passage]:
    from inscriptis import get_annotated_text
    from inscriptis.model.config import ParserConfig

    found = get_annotated_text(html, ParserConfig(annotation_rules=_HEADINGS))
    for passage in _sections(blank, found["text"], sorted(it[:2] for it in found["label"])):
        yield passage._replace(content=re.sub(r"(?m)^ +| +(?= )", "", passage.content))


def _html(file: Path, blank: Passage) -> Iterator[Passage]:
    return _markup(_text(file), blank)


def _word(file: Path, blank: Passage) -> Iterator[Passage]:
    return _markup(unpacked(file)[0], blank)


def _pdf(file: Path, blank: Passage) -> Iterator[Passage]:
    pages = [plain_newlines(page) for page in unpacked(file)]
    # PDFium marks a word that was hyphenated across two lines.
    text = re.sub(" +\n", "\n", re.sub("[\x02\ufffe]", "", "\n".join(pages)))
    yield from _filled(blank, text)
    empty = [number for number, page in enumerate(pages, 1) if not page.strip()]
    if len(empty) == len(pages):
        raise SaysoError("It holds no text, so it is probably scanned. Run it through OCR first.")
    if empty:
        raise SaysoError(f"Some pages hold no text, and may be scanned: {_listed(empty)}.")


def _table(file: Path, blank: Passage) -> Iterator[Passage]:
    for row in Table.parse(_text(file)).spelled_out():
        yield from _filled(blank, row, is_prose=False)


def _json_lines(file: Path, blank: Passage) -> Iterator[Passage]:
    bad = []
    for number, line in enumerate(_text(file).split("\n"), 1):
        try:
            record = json.loads(line) if line.strip() else {"content": ""}
            names = record.get("doc_id", f"{blank.doc_id}:{number}"), record.get("title") or ""
            content = plain_newlines(record["content" if "content" in record else "text"])
            doc_id, title, content = (without_surrogates(str(it)) for it in (*names, content))
        except ValueError, KeyError, AttributeError, RecursionError:
            bad.append(number)
        else:
            yield from _filled(Passage(doc_id, title.replace("_", " "), "", ""), content)
    if bad:
        raise SaysoError(
            f"Lines that are no JSON object with a `content` were left out: {_listed(bad)}."
        )


def _listed(numbers: list[int]) -> str:
    more = len(numbers) - _MOST_NAMED
    return ", ".join(map(str, numbers[:_MOST_NAMED])) + f" and {more:,} more" * (more > 0)


_READERS: dict[str, Reader] = {
    **dict.fromkeys(["txt", "text", "rst", "tex", "log", "org"], _plain),
    **dict.fromkeys(["json", "yaml", "yml", "toml", "xml"], _code),
    **dict.fromkeys(["md", "markdown"], _markdown),
    **dict.fromkeys(["html", "htm", "xhtml"], _html),
    **dict.fromkeys(["csv", "tsv"], _table),
    **dict.fromkeys(["jsonl", "ndjson"], _json_lines),
    "docx": _word,
    "pdf": _pdf,
}
