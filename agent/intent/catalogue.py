"""Paths filed under the words and sounds of their names, so that no search visits them all."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import jellyfish

from agent.intent.script import plain
from executors.listing import Visible


class Name(NamedTuple):
    letters: str
    """The stem, in lower case and Simplified, without separators."""
    extension: str
    words: frozenset[str]
    digits: str
    sound: str

    @property
    def spelling(self) -> str:
        """Chinese characters that look nothing alike are misheard for each other."""
        return self.letters if self.letters.isascii() else self.sound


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


class Catalogue:
    def __init__(self, paths: Iterable[str]) -> None:
        self.names = {path: name_of(path.rpartition("/")[2]) for path in paths}
        self.by_extension: dict[str, list[str]] = defaultdict(list)
        self.by_digits: dict[str, list[str]] = defaultdict(list)
        self._by_word: dict[str, list[str]] = defaultdict(list)
        self._by_least_word: dict[str, list[str]] = defaultdict(list)
        for path, name in self.names.items():
            self.by_extension[name.extension].append(path)
            self.by_digits[name.digits].append(path)
            self._by_least_word[min(name.words, default="")].append(path)
            for word in name.words | {_sound_key(name)}:
                self._by_word[word].append(path)


def akin_to(wanted: Name, catalogues: Iterable[Catalogue]) -> Iterator[tuple[str, Name]]:
    """At least those that sound the same, hold all of its words, or hold no other word."""
    sound = _sound_key(wanted)
    keys = wanted.words | {sound}
    for catalogue in catalogues:
        by_word = catalogue._by_word
        if not by_word.keys().isdisjoint(keys):
            holders = sorted((by_word.get(word, []) for word in wanted.words), key=len)
            paths = set(by_word.get(sound, ())).union(*holders[:1])
            paths.update(*(catalogue._by_least_word.get(word, ()) for word in wanted.words))
            yield from ((path, catalogue.names[path]) for path in sorted(paths))


def _sound_key(name: Name) -> str:
    """The space keeps it apart from any word."""
    return f"{name.sound} {name.digits}"


class Catalogues(NamedTuple):
    files: Catalogue
    folders: Catalogue


_KNOWN: WeakKeyDictionary[Visible, Catalogues] = WeakKeyDictionary()


def catalogues_of(visible: Visible) -> Catalogues:
    """They last as long as the folder's entries stay the same."""
    if not (known := _KNOWN.get(visible)):
        known = _KNOWN[visible] = Catalogues(Catalogue(visible.files), Catalogue(visible.folders))
    return known
