"""One tagged clause, as its words by slot."""

import posixpath
import re
from functools import reduce
from typing import Any

from agent.intent.script import plain
from agent.intent.spoken_names import has_extension, written
from agent.intent.tagging import Clause
from agent.intent.vocabulary import extensions_of
from executors.plan import IT, THEM

_PLURAL = re.compile(r"\b(?:them|those|these|both|they)\b|们|这些|那些|[两几]个|俩")
_SECOND_THOUGHT = re.compile(
    r"(?i)[,.] (?:no,? wait|wait,? no|(?:sorry|no), I mean),? |，不对，是?"
)
_SPOKEN_UNDERSCORE = re.compile(r"(?<=\w)(?<!\ban)(?<!\bthe)(?<!\bto) underscore (?!the\b)(?=\w)")
_PRONOUN = re.compile(r"\b(?:it|them)\b|它")
_ORIGINAL = re.compile(r"original|source|old one|原来|原文件|旧的")
_QUOTED = re.compile(r"""["'“‘「](.*)["'”’」]""", re.DOTALL)


class Said:
    """One clause's words, by slot."""

    def __init__(self, text: str, clause: Clause) -> None:
        self.intent = clause.intent
        self.whole = text[clause.start : clause.end].strip()
        self._text, self._spans = text, clause.spans
        self.in_order = [(slot, _unquoted(text[start:end])) for slot, start, end in self._spans]
        self.antecedent = self.original = IT

    def all(self, slot: str) -> list[str]:
        return list(dict.fromkeys(words for own, words in self.in_order if own == slot))

    def __getitem__(self, slot: str) -> str:
        """The last value, since a later one corrects an earlier."""
        return (self.all(slot) or [""])[-1]

    def stretch(self, slot: str) -> str:
        """From the first value to the last, so dictation with a gap in its tags stays whole."""
        spans = [span for span in self._spans if span.slot == slot]
        others = [s for s in self._spans if spans and spans[0].start < s.start < spans[-1].start]
        if len(spans) < 2 or any(span.slot != slot for span in others):
            return " ".join(self.all(slot))
        return self._text[spans[0].start : spans[-1].end]

    @property
    def unmarked(self) -> str:
        """The clause without its parameters."""
        return reduce(lambda rest, marked: rest.replace(marked[1], " "), self.in_order, self.whole)

    @property
    def folder(self) -> str:
        return self["in"] or IT * bool(self["there"])

    @property
    def pronoun(self) -> str:
        unmarked = _PRONOUN.search(plain(self.unmarked))
        words = self["it"] or self["that"] or (unmarked[0] if unmarked else "")
        if _ORIGINAL.search(plain(words)):
            return self.original
        return words and (THEM if _PLURAL.search(plain(words)) else self.antecedent)

    @property
    def pattern(self) -> str:
        kinds = self.all("kind")
        return "|".join(
            f"*.{ext}" for kind in kinds for ext in extensions_of(kind) or [written(kind)]
        )

    def paths(self) -> list[str]:
        """The existing things that are named, each under its folder where one was given."""
        folder, kinds = self["in"], extensions_of(self["kind"])
        names = [
            f"{name}.{kinds[0]}" if len(kinds) == 1 and not has_extension(name) else name
            for name in self.all("name")
        ]
        return [posixpath.join(folder, name) for name in names] or [self.pronoun]

    def selection(self) -> list[str]:
        """As `paths`, or a pattern for "all the log files"."""
        if self["name"] or not (self["kind"] or (self["all"] and not self["it"])):
            return self.paths()
        kind = self["kind"]
        if kind and re.search(rf"{re.escape(kind)} ?(?:folder|directory|文件夹|目录)", self.whole):
            return [kind]  # "the photos folder" is no kind of file
        return [posixpath.join(self["in"], self.pattern or "*")]

    def content(self) -> dict[str, Any]:
        text, about = self.stretch("text"), self.stretch("about")
        *withdrawn, last = _SECOND_THOUGHT.split(text[:300])
        if withdrawn and 2 * len(last) > len(withdrawn[-1]):  # said again, not merely continued
            text = last + text[300:]
        text = _SPOKEN_UNDERSCORE.sub("_", text[:300]) + text[300:]
        return {"content": text, "about": about, "from_previous": bool(self["that"] and not text)}


def _unquoted(words: str) -> str:
    return quoted[1] if (quoted := _QUOTED.fullmatch(words)) else words
