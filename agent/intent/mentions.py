"""Marks the words of a request that are names in the workspace, as a clue for the tagger."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice

from agent.intent.script import plain
from executors.listing import Listings, Visible

FILE, FOLDER, PART = 1, 3, 5
"""Each marks the first unit of a mention; one more marks the rest. 0 is no mention."""
MARKS = 7
MOST_NAMES = 2000  # among more, nearly every word is in some name

_LONGEST_MENTION = 12
_SPOKEN_GAPS = ("underscore", "dash")

Names = Mapping[str, int]


def names_in(listings: Listings) -> Names:
    """The visible names nearest the top of the workspace."""
    return _names_among(tuple(listings.visible(enough_files=MOST_NAMES)))


@lru_cache(maxsize=4)
def _names_among(visible: tuple[Visible, ...]) -> Names:
    files = islice(chain.from_iterable(own.files for own in visible), MOST_NAMES)
    folders = islice(chain.from_iterable(own.folders for own in visible), MOST_NAMES)
    return names_of(files, folders)


def names_of(files: Iterable[str], folders: Iterable[str]) -> Names:
    names: dict[str, int] = {}
    for mark, paths in (FILE, files), (FOLDER, folders):
        for words in map(_words, paths):
            for word in words:
                if len(word) > 3:
                    names.setdefault(word, PART)
            names["".join(words)] = mark
    return names


@lru_cache(maxsize=8 * MOST_NAMES)
def _words(path: str) -> tuple[str, ...]:
    stem = posixpath.splitext(posixpath.basename(path))[0]
    return tuple(re.findall(r"[a-zà-ɏ]+|\d+|[^\W_]", plain(stem)))


def mark(units: Sequence[str], names: Names) -> list[int]:
    """The longest mention wins, however its words are spaced or joined."""
    marks: list[int] = []
    while (first := len(marks)) < len(units):
        found, letters = [0], ""
        for length, unit in enumerate(units[first : first + _LONGEST_MENTION]):
            if unit.isalnum() and unit not in _SPOKEN_GAPS:
                letters += unit
                if kind := names.get(letters):
                    found = [kind] + [kind + 1] * length
            elif not letters:
                break
        marks += found
    return marks
