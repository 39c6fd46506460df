"""Finds the existing file or folder that some words mean: by spelling, sound, then sense."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from agent.intent.catalogue import Catalogue, Name, akin_to, name_of
from agent.intent.script import plain
from agent.intent.vocabulary import extensions_of

Meanings = Callable[[list[str]], NDArray[np.float32]]

SOUNDS_ALIKE = 78
MIGHT_BE = 66
MEANS_THE_SAME = 0.55
MOST_COMPARED_BY_SENSE = 150

_PADDING = re.compile(
    r"^(?:(?:the|my|our|that|this|a) )+|(?: (?:file|document|doc|folder|directory|one))+$"
    r"|^(?:那个|这个|我的)|(?:那个|这个|的)?(?:文件夹|文件|文档|目录)$"
)


@dataclass(frozen=True)
class Found:
    paths: list[str]
    how: str = "named"
    """`named`, `sound` (probably misheard), `sense`, or `doubtful` (only worth asking about)."""


def find(name: str, paths: Iterable[str], meanings: Meanings | None) -> Found:
    return find_in(name, [Catalogue(paths)], meanings)


def find_in(name: str, catalogues: Sequence[Catalogue], meanings: Meanings | None) -> Found:
    """`name` is a written base name; several paths come back when it fits them equally."""
    wanted = name_of(name)
    if wanted.extension:
        search = _Search(wanted, catalogues, (wanted.extension,))
        of_any_kind = (p for p, it in akin_to(wanted, catalogues) if it.letters == wanted.letters)
        return search.alike() or search.nearest() or Found(list(of_any_kind), "sound")
    stripped = _PADDING.sub("", plain(name).replace("_", " ")) or name
    head, _, last = stripped.rpartition(" ")
    kinds = extensions_of(last)
    queries = [(wanted, ()), (name_of(stripped), ()), *[(name_of(head), kinds)] * bool(kinds)]
    searches = [_Search(it, catalogues, of) for it, of in dict.fromkeys(queries) if it.letters]
    alike = [search.alike() for search in searches]
    if not head:  # "the spreadsheet"
        of_kind = [p for it in catalogues for kind in kinds for p in it.by_extension.get(kind, ())]
        alike += [Found(of_kind)] * bool(of_kind)
    best = _best(alike) or _best(search.nearest() for search in searches)
    if best and best.how != "doubtful":
        return best
    paths = islice((path for it in catalogues for path in it.names), MOST_COMPARED_BY_SENSE + 1)
    return (meanings and _by_sense(stripped, list(paths), meanings)) or best or Found([])


def _best(results: Iterable[Found | None]) -> Found | None:
    ranks = "named", "sound", "doubtful"
    return min(filter(None, results), key=lambda found: ranks.index(found.how), default=None)


@dataclass(frozen=True)
class _Search:
    wanted: Name
    catalogues: Sequence[Catalogue]
    kinds: Sequence[str]
    """The extensions that count; any, if there are none."""

    def alike(self) -> Found | None:
        """By words and sound: the closest reading that finds anything."""
        wanted = self.wanted
        known = {p: it for p, it in akin_to(wanted, self.catalogues) if self._is_of_kind(it)}
        numbered = {p: it for p, it in known.items() if it.digits == wanted.digits}
        reordered = "sound" if wanted.extension else "named"
        readings: list[tuple[str, dict[str, Name], Callable[[Name], bool]]] = [
            ("named", numbered, lambda it: it.letters == wanted.letters),
            (reordered, numbered, lambda it: it.words == wanted.words),
        ]
        if not wanted.extension:
            readings += [
                ("named", known, lambda it: wanted.words <= it.words and _in_order(wanted, it)),
                ("sound", known, lambda it: _is_within(it, wanted)),
            ]
        readings.append(("sound", numbered, lambda it: _sounds_the_same(wanted, it)))
        for how, among, fits in readings:
            if paths := [path for path, it in among.items() if fits(it)]:
                return Found(paths, how)
        return None

    def nearest(self) -> Found | None:
        """By spelling, which has to weigh every name with the same digits."""
        spellings = {
            path: name.spelling
            for catalogue in self.catalogues
            for path in catalogue.by_digits.get(self.wanted.digits, ())
            if self._is_of_kind(name := catalogue.names[path])
        }
        near = process.extract(
            self.wanted.spelling, spellings, scorer=fuzz.ratio, limit=5, score_cutoff=MIGHT_BE
        )
        if not near:
            return None
        top = near[0][1]
        paths = [path for _, score, path in near if score > top - 5]
        return Found(paths, "sound" if top >= SOUNDS_ALIKE else "doubtful")

    def _is_of_kind(self, name: Name) -> bool:
        return not self.kinds or name.extension in self.kinds


def _is_within(name: Name, words: Name) -> bool:
    """As shopping.txt is within "my shopping list"."""
    return len(name.letters) > 1 and name.words < words.words and _in_order(name, words)


def _in_order(part: Name, whole: Name) -> bool:
    """Chinese "words" are single characters, which mean little unless they stand together."""
    return part.letters.isascii() or part.letters in whole.letters


def _sounds_the_same(one: Name, other: Name) -> bool:
    # Metaphone drops vowels, which alone would make "bat" of "boot".
    alike = not one.letters.isascii() or fuzz.ratio(one.letters, other.letters) >= 55
    return bool(one.sound) and one.sound == other.sound and alike


def _by_sense(words: str, paths: list[str], meanings: Meanings) -> Found | None:
    # What holds a digit is a label, whose meaning the encoder would only make up.
    if not 0 < len(paths) <= MOST_COMPARED_BY_SENSE or re.search(r"[a-z]\d", words):
        return None
    stems = [re.sub(r"[\W_]+", " ", posixpath.splitext(posixpath.basename(p))[0]) for p in paths]
    wanted, *others = meanings([words, *stems])
    likeness = np.array(others) @ wanted
    close = [p for p, like in zip(paths, likeness, strict=True) if like > likeness.max() - 0.08]
    return Found(close, "sense") if likeness.max() >= MEANS_THE_SAME else None
