"""Finds the existing file or folder that some words mean: by spelling, sound, then sense."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import jellyfish
import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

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


class Name(NamedTuple):
    letters: str
    """The stem, in lower case and Simplified, without separators."""
    extension: str
    words: frozenset[str]
    digits: str
    sound: str


@lru_cache(maxsize=300_000)
def name_of(base_name: str) -> Name:
    stem, extension = posixpath.splitext(plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", base_name)))
    words = re.findall(r"[a-z]+|\d+|[^\W_]", stem)
    letters = "".join(words)
    if letters.isascii():
        sound = jellyfish.metaphone(letters)
    else:
        from pypinyin import lazy_pinyin

        sound = "".join(lazy_pinyin(letters))
    singular = frozenset(word.removesuffix("s") or word for word in words)
    return Name(letters, extension[1:], singular, "".join(re.findall(r"\d", stem)), sound)


@dataclass(frozen=True)
class Found:
    paths: list[str]
    how: str = "named"
    """`named`, `sound` (probably misheard), `sense`, or `doubtful` (only worth asking about)."""


def find(name: str, paths: Iterable[str], meanings: Meanings | None) -> Found:
    """`name` is a written base name; several paths come back when it fits them equally."""
    wanted = name_of(name)
    known = {path: name_of(path.rpartition("/")[2]) for path in paths}
    if wanted.extension:
        same_kind = {path: it for path, it in known.items() if it.extension == wanted.extension}
        if not (found := next(_matches(wanted, same_kind), None)):
            found = Found([p for p, it in known.items() if it.letters == wanted.letters], "sound")
        return found
    stripped = _PADDING.sub("", plain(name).replace("_", " ")) or name
    head, _, last = stripped.rpartition(" ")
    kinds = extensions_of(last)
    of_kind = {path: it for path, it in known.items() if it.extension in kinds}
    searches = [(wanted, known), (name_of(stripped), known), (name_of(head), of_kind)]
    candidates = [
        found for query, among in searches if query.letters for found in _matches(query, among)
    ]
    if of_kind and not head:  # "the spreadsheet"
        candidates.append(Found(list(of_kind)))
    best = min(
        candidates, key=lambda found: ["named", "sound", "doubtful"].index(found.how), default=None
    )
    if best and best.how != "doubtful":
        return best
    return (meanings and _by_sense(stripped, list(known), meanings)) or best or Found([])


def _matches(wanted: Name, known: dict[str, Name]) -> Iterator[Found]:
    """At most one result: the closest reading that finds anything."""
    numbered = {p: it for p, it in known.items() if it.digits == wanted.digits}
    readings: list[tuple[str, dict[str, Name], Callable[[Name], bool]]] = [
        ("named", numbered, lambda it: it.letters == wanted.letters),
        ("sound" if wanted.extension else "named", numbered, lambda it: it.words == wanted.words),
    ]
    if not wanted.extension:
        readings += [
            ("named", known, lambda it: wanted.words <= it.words and _in_order(wanted, it)),
            # "my shopping list" for shopping.txt
            (
                "sound",
                known,
                lambda it: (
                    len(it.letters) > 1 and it.words < wanted.words and _in_order(it, wanted)
                ),
            ),
        ]
    readings.append(("sound", numbered, lambda it: _sounds_the_same(wanted, it)))
    for how, among, fits in readings:
        if paths := [path for path, it in among.items() if fits(it)]:
            yield Found(paths, how)
            return
    spellings = {
        path: it.letters if it.letters.isascii() else it.sound for path, it in numbered.items()
    }
    query = wanted.letters if wanted.letters.isascii() else wanted.sound
    if near := process.extract(query, spellings, scorer=fuzz.ratio, limit=5, score_cutoff=MIGHT_BE):
        top = near[0][1]
        yield Found(
            [path for _, score, path in near if score > top - 5],
            "sound" if top >= SOUNDS_ALIKE else "doubtful",
        )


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
