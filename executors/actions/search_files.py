import re
from collections.abc import Iterator
from itertools import islice

from executors.action import Action, Context, FolderPath, Outcome, matches
from executors.errors import NeedsInput, Phrase, Refused
from executors.matching import loosely, without_article
from executors.stage import MAX_TEXT_BYTES

MAX_HITS = 200
_CHARACTERS_AROUND_HIT = 80
# Nobody needs telling that a video was not searched.
_LARGE_TEXT = (".txt", ".log", ".md", ".csv", ".tsv", ".json", ".jsonl", ".xml", ".sql")


class SearchFiles(Action):
    """Find the files whose name or text holds the `query`. `pattern` is a glob such as *.py."""

    effect = "read"
    query: str = ""
    folder: FolderPath = ""
    pattern: str = ""

    def run(self, context: Context) -> Outcome:
        if not self.query.strip():
            raise NeedsInput("What should I look for?", "要找什么？", "query")
        self.folder = context.visible_folder(self.folder)
        too_large: list[str] = []
        hits = list(islice(self._hits(context, too_large), MAX_HITS + 1))
        paths = list(dict.fromkeys(path for path, _ in hits))
        if not paths:
            context.memory.paths = []  # "them" must not reach past an empty answer
            nothing = Phrase(f"Nothing mentions “{self.query}”.", f"没有找到“{self.query}”。")
            return Outcome(_apart_from(too_large, nothing))
        lines = [line for _, line in hits[:MAX_HITS]] + ["… more"] * (len(hits) > MAX_HITS)
        more = Phrase(" and more", " 等") if paths[5:] else Phrase("", "")
        reply = Phrase(
            f"Found “{self.query}” in {', '.join(paths[:5])}{more.en}.",
            f"在 {'、'.join(paths[:5])}{more.zh} 里找到了“{self.query}”。",
        )
        return Outcome(
            _apart_from(too_large, reply),
            "\n".join(lines),
            output_name="search_results.txt",
            paths=paths,
        )

    def _hits(self, context: Context, too_large: list[str]) -> Iterator[tuple[str, str]]:
        stage = context.stage
        # A plural also finds its singular, and a word its longer forms, but "cat" not "locate".
        stem = re.sub(r"(?<=[a-z]{3}[^s])s$", "", without_article(self.query))
        start = r"(?<![A-Za-z])(?!(?<=\d)\d)" if stem[0].isascii() and stem[0].isalnum() else ""
        wanted = re.compile(start + loosely(stem), re.IGNORECASE)
        for path, is_folder in sorted(stage.visible(self.folder).items()):
            if self.pattern and not matches(path, self.pattern):
                continue
            context.show("")
            if wanted.search(path.rpartition("/")[2]):
                yield path, path + "/" * is_folder
            try:
                file = stage.read_text(path)
            except Refused, OSError:  # a folder, a link, a binary or an unreadable file
                if (
                    path.lower().endswith(_LARGE_TEXT)
                    and stage.exists(path)
                    and stage.size(path) > MAX_TEXT_BYTES
                ):
                    too_large.append(path)
                continue
            for number, line in enumerate(file.lines if wanted.search(file.text) else [], 1):
                if found := wanted.search(line):
                    at = max(0, found.start() - _CHARACTERS_AROUND_HIT)
                    excerpt = line[at : found.end() + _CHARACTERS_AROUND_HIT].strip()
                    yield path, f"{path}:{number}: {excerpt}"


def _apart_from(too_large: list[str], reply: Phrase) -> Phrase:
    if not too_large:
        return reply
    names = ", ".join(too_large[:5]) + " …" * bool(too_large[5:])
    return Phrase(
        f"{reply.en} Too large to search: {names}.", f"{reply.zh}太大而没有搜索：{names}。"
    )
