"""Cuts growing text into sentences that are fit to be spoken."""

import re
from collections.abc import Iterator

from executors.errors import Phrase

CODE = Phrase("The code is on the screen.", "代码显示在屏幕上。")
TABLE = Phrase("There is a table on the screen.", "屏幕上有一张表格。")
LONGEST_SENTENCE = 240

_BLOCKS = (
    (re.compile(r"\s*(?:```|~~~)"), re.compile(r"```+|~~~+"), CODE),
    (re.compile(r"\s*\|"), re.compile(r"\n(?=[ \t]*[^| \t])"), TABLE),
)
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Za-z])(?<!\b[MD]r)(?<!\bMrs)(?<!\bvs)(?<!\bSt)[.!?…]+[\"”')\]*_]*(?=\s)"
    r"|[。！？；]+[”」]?|(?<=\S)[ \t]*(?=\n|```)"
)
# The listener is waiting, so the first pieces are phrases, each heard while the next is written.
_OPENING_PHRASES = [
    re.compile(
        rf"\s*(?:\S+ ){{1,{words}}}?\S+[,;:](?= )|.{{4,}}?[，：]"
        rf"|\s*(?:\S+ ){{{words - 1},}}?(?:[A-Za-z]{{4,}}|is|are|was)(?<!that)(?<!with)(?= )"
    )
    for words in (3, 6)
]
_LINE_MARK = re.compile(r"\s*(?:#{1,6}|[-*+•>]|\d{1,2}[.)])[ \t]+(?:\[[ x]\] )?")
_MARKUP = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"!?\[([^\]]*)\]\([^)]*\)", r"\1"),
        (r"</?[a-zA-Z][^>]*>", " "),
        (r"https?://(?:www\.)?([^/\s]+)\S*", r"\1"),
        (r"`([\w ./-]*)(?:\(\))?`", r"\1"),
        (r"`[^`]*`", "…"),
        (r"(?<=\d) ?\* ?(?=\d)", " × "),
        (
            r"(?<!\w)_+|_+(?!\w)|(?<![A-Z])#|[*`~|\\{}\[\]\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]",
            "",
        ),
        (r"\s+", " "),
    )
]


class Sentences:
    def __init__(self, language: str) -> None:
        self._language = language
        self._taken = ""
        self._count = 0

    def take(self, text: str, *, whole: bool) -> Iterator[str]:
        """The sentences that `text` has completed since the last call. Other text starts anew."""
        if not text.startswith(self._taken):
            self._taken = ""
        while (rest := text[len(self._taken) :]).strip():
            length, words = self._next(rest, whole)
            if not length:
                return
            self._taken += rest[:length]
            if any(character.isalnum() for character in words):
                self._count += 1
                yield words

    def _next(self, rest: str, whole: bool) -> tuple[int, str]:
        for opening, closing, phrase in _BLOCKS:
            if opened := opening.match(rest):
                closed = closing.search(rest, opened.end())
                length = closed.end() if closed else len(rest) * whole
                return length, phrase.spoken_in(self._language)
        start = mark.end() if (mark := _LINE_MARK.match(rest)) else 0
        found = [_SENTENCE_END.search(rest, start + 1, start + LONGEST_SENTENCE)]
        if not whole and self._count < len(_OPENING_PHRASES):
            found.append(_OPENING_PHRASES[self._count].match(rest, start, start + LONGEST_SENTENCE))
        ends = [end.end() for end in found if end and _is_outside_markup(rest[: end.end()])]
        if len(rest) > start + LONGEST_SENTENCE:
            space = rest.rfind(" ", start + 1, start + LONGEST_SENTENCE)
            ends.append(space if space > start + 1 and not ends else start + LONGEST_SENTENCE)
        end = min(ends, default=len(rest) * whole)
        words = rest[start:end]
        for pattern, replacement in _MARKUP:
            words = pattern.sub(replacement, words)
        return end, words.strip()


def _is_outside_markup(words: str) -> bool:
    return words.count("`") % 2 == 0 and words.count("[") <= words.count("]")
