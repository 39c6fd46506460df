"""Cached folder listings, and the files in them that are neither hidden nor ignored."""

import math
import os
import posixpath
import re
import threading
import time
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from executors.text_files import decode

IGNORE_FILES = (".gitignore", ".saysoignore")
MAX_VISIBLE_ENTRIES = 500_000


def fold(name: str) -> str:
    """Equal for names that some file system takes to be the same."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


@dataclass(frozen=True, eq=False)
class Listing:
    is_folder: dict[str, bool]

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {fold(name): name for name in self.is_folder}

    def spelling(self, name: str) -> str:
        return name if name in self.is_folder else self._by_folded_name.get(fold(name), name)


@dataclass(frozen=True, eq=False)
class Visible:
    """One folder's visible entries, as workspace paths. It is replaced when they change."""

    folder: str
    files: list[str]
    folders: list[str]


# Also names whose bytes are not text, which no page or reply could carry.
_HIDDEN = re.compile(r"^\.|[\x00-\x1f\ud800-\udfff]")
_BETWEEN_STARS = re.compile(r"\[\^/\]\*((?:\\[^/]|[^\\/()[\]*+?]|\[\^/\])*?)(?=\[\^/\]\*)")
_EMPTY = Listing({})
_Rules = tuple[tuple[str, GitIgnoreSpec], ...]


class Listings:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._prefix = os.path.join(root, "")  # a walk joins thousands of paths, which is slow
        self._listings: dict[str, tuple[object, Listing]] = {}
        self._specs: dict[str, tuple[bytes, GitIgnoreSpec]] = {}
        self._visible: dict[str, tuple[Listing, _Rules, Visible]] = {}
        self._walking = threading.Lock()

    def of(self, folder: str) -> Listing:
        """Always current: a folder's modification time tells when its entries changed."""
        path = self._prefix + folder
        try:
            status = os.stat(path)
            stamp = status.st_ino, status.st_mtime_ns, status.st_ctime_ns
            known_stamp, known = self._listings.get(folder, (None, _EMPTY))
            if stamp == known_stamp:
                return known
            # A second change within one tick of the file system's clock would go unnoticed.
            tick_ns = 30_000_000 if status.st_mtime_ns % 10**9 else 2 * 10**9
            settled = abs(time.time_ns() - status.st_mtime_ns) > tick_ns
            with os.scandir(path) as entries:
                found = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
        except OSError:
            self._listings.pop(folder, None)
            return _EMPTY
        listing = known if found == known.is_folder else Listing(found)
        self._listings[folder] = stamp if settled else None, listing
        return listing

    def visible(self, enough_files: float = math.inf) -> list[Visible]:
        """Each visible folder's entries, shallowest first. Links to folders are not entered."""
        with self._walking:
            found: dict[str, tuple[Listing, _Rules, Visible]] = {}
            queue: list[tuple[str, _Rules]] = [("", ())]
            count = files = 0
            for folder, rules in queue:
                listing = self.of(folder)
                rules += self._rules_in(folder, listing)
                known = self._visible.get(folder)
                if not known or known[0] is not listing or known[1] != rules:
                    known = listing, rules, _filter(folder, listing, rules)
                found[folder] = known
                if (files := files + len(known[2].files)) >= enough_files:
                    self._visible |= found
                    break
                count += len(listing.is_folder)
                if count < MAX_VISIBLE_ENTRIES:
                    queue += [(child, rules) for child in known[2].folders]
            else:
                self._visible = found
            return [visible for _, _, visible in found.values()]

    def is_private(self, path: str, *, is_folder: bool = False) -> bool:
        """Whether a path is hidden or ignored, or inside a folder that is. It need not exist."""
        names = path.split("/") if path else []
        rules: _Rules = ()
        for depth, name in enumerate(names):
            folder = "/".join(names[:depth])
            listing = self.of(folder)
            rules += self._rules_in(folder, listing)
            has_slash = is_folder or depth + 1 < len(names) or listing.is_folder.get(name, False)
            inner = posixpath.join(folder, name) + "/" * has_slash
            if _HIDDEN.search(name) or _is_ignored(inner, rules):
                return True
        return False

    def _rules_in(self, folder: str, listing: Listing) -> _Rules:
        rules = []
        for name in IGNORE_FILES:
            if name not in listing.is_folder:
                continue
            path = posixpath.join(folder, name)
            if (file := self._root / path).is_file() and not file.is_symlink():
                data = file.read_bytes()
                if path not in self._specs or self._specs[path][0] != data:
                    self._specs[path] = data, _spec(decode(data, path).text)
                rules.append((folder, self._specs[path][1]))
        return tuple(rules)


class _Pattern(GitIgnoreSpecPattern):
    """Takes the first fit between two stars, as `fnmatch` does. Trying each is exponential."""

    @classmethod
    def pattern_to_regex(cls, pattern: Any, **options: Any) -> tuple[Any, bool | None]:
        regex, include = super().pattern_to_regex(pattern, **options)
        return regex and _BETWEEN_STARS.sub(r"(?>[^/]*?\1)", regex), include


def _spec(text: str) -> GitIgnoreSpec:
    patterns: list[GitIgnoreSpecPattern] = []
    for line in filter(None, text.splitlines()):
        with suppress(ValueError, re.error):  # Git passes over a malformed line too
            patterns.append(_Pattern(line))
    return GitIgnoreSpec(patterns)


def _filter(folder: str, listing: Listing, rules: _Rules) -> Visible:
    visible = Visible(folder, [], [])
    prefix = f"{folder}/" if folder else ""
    for name, is_folder in sorted(listing.is_folder.items()):
        path = prefix + name
        if not _HIDDEN.search(name) and not _is_ignored(path + "/" * is_folder, rules):
            (visible.folders if is_folder else visible.files).append(path)
    return visible


def _is_ignored(path: str, rules: _Rules) -> bool:
    for folder, spec in reversed(rules):
        verdict = spec.check_file(path[len(folder) :].lstrip("/")).include
        if verdict is not None:
            return verdict
    return False
