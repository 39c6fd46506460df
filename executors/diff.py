"""Unified diffs in time that grows with a file's length, however long it is."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel, MatchingBlock, Prefix

MAX_DIFF_LINES = 5000
MAX_DIFF_CHARACTERS = 1_000_000
MAX_LINE_CHARACTERS = 10_000
_CONTEXT_LINES = 3
# Alignment is quadratic, so it sees this many lines at a time.
_WINDOW_LINES = 10_000
_LINES_PER_ANCHOR = 500


class _Edit(NamedTuple):
    old: range
    new: range


def unified(before: list[str], after: list[str]) -> str:
    """Takes lines with their endings. What a limit leaves out is counted in a `@@` line."""
    edits = _edits(before, after)
    changed = sum(len(edit.old) + len(edit.new) for edit in edits)
    # One long run of lines must not crowd out the changes that follow it.
    longest_run = changed if changed <= MAX_DIFF_LINES else max(50, 2000 // len(edits))
    lines: list[str] = []
    characters = 0
    for line, count in _lines(before, after, edits, longest_run):
        characters += len(line)
        if changed and (len(lines) >= 2 * MAX_DIFF_LINES or characters > MAX_DIFF_CHARACTERS):
            lines.append(f"@@ {changed:,} more removed or added lines are not shown @@")
            break
        lines.append(line)
        changed -= count
    return "\n".join(lines)


def at_the_end(before: list[str], after: list[str]) -> str:
    """For a file's last lines, whose numbers only reading all of it would tell."""
    return "@@ at the end of the file @@\n" + unified(before, after).partition("\n")[2]


def _edits(before: list[str], after: list[str]) -> list[_Edit]:
    edits = []
    old_from = new_from = 0
    bounds = [(0, 0), *_anchors(before, after), (len(before), len(after))]
    for (old_start, new_start), (old_stop, new_stop) in pairwise(bounds):
        for old, new, size in _shared_runs(before[old_start:old_stop], after[new_start:new_stop]):
            old, new = old_start + old, new_start + new
            if (old, new) != (old_from, new_from):
                edits.append(_Edit(range(old_from, old), range(new_from, new)))
            old_from, new_from = old + size, new + size
    return edits


def _anchors(before: list[str], after: list[str]) -> list[tuple[int, int]]:
    """Some lines that each side has once. They keep a long file aligned across large changes."""
    if max(len(before), len(after)) <= _WINDOW_LINES:
        return []
    sample = set(before[:: max(_LINES_PER_ANCHOR, len(before) // _WINDOW_LINES)])

    def places(lines: list[str]) -> list[int]:
        found = [at for at, line in enumerate(lines) if line in sample]
        counts = Counter(lines[at] for at in found)
        return [at for at in found if counts[lines[at]] == 1]

    old, new = places(before), places(after)
    runs = _matches([before[at] for at in old], [after[at] for at in new])
    return [(old[run.a + n], new[run.b + n]) for run in runs for n in range(run.size)]


def _matches(before: list[str], after: list[str]) -> list[MatchingBlock]:
    return [run for run in Indel.editops(before, after).as_matching_blocks() if run.size]


def _shared_runs(before: list[str], after: list[str]) -> Iterator[tuple[int, int, int]]:
    """Where each starts on both sides, and its length. The last one reaches both ends."""
    old = new = Prefix.similarity(before, after)
    yield 0, 0, old
    tail = Prefix.similarity(before[old:][::-1], after[new:][::-1])
    old_end, new_end = len(before) - tail, len(after) - tail
    while old < old_end and new < new_end:
        left = before[old : min(old + _WINDOW_LINES, old_end)]
        right = after[new : min(new + _WINDOW_LINES, new_end)]
        runs = _matches(left, right)
        if max(old_end - old, new_end - new) > _WINDOW_LINES:
            # Matches near the window's edge may be chance ones; the next window sees them again.
            runs = [run for run in runs if max(run.a, run.b) < _WINDOW_LINES // 2] or runs
        for run in runs:
            yield old + run.a, new + run.b, run.size
        old += runs[-1].a + runs[-1].size if runs else len(left)
        new += runs[-1].b + runs[-1].size if runs else len(right)
    yield old_end, new_end, tail


def _lines(
    before: list[str], after: list[str], edits: list[_Edit], longest_run: int
) -> Iterator[tuple[str, int]]:
    """Each line of the diff, and how many changed lines it accounts for."""
    for hunk in _hunks(edits):
        first, last = hunk[0], hunk[-1]
        lead = min(_CONTEXT_LINES, first.old.start)
        trail = min(_CONTEXT_LINES, len(before) - last.old.stop)
        old_range = _range(first.old.start - lead, last.old.stop + trail)
        yield f"@@ -{old_range} +{_range(first.new.start - lead, last.new.stop + trail)} @@", 0
        at = first.old.start - lead
        for edit in hunk:
            yield from ((_shown(" ", line), 0) for line in before[at : edit.old.start])
            old, new = before[edit.old.start : edit.old.stop], after[edit.new.start : edit.new.stop]
            for sign, word, own, others in ("-", "removed", old, new), ("+", "added", new, old):
                for number, line in enumerate(own[:longest_run]):
                    yield _shown(sign, line, others[number] if number < len(others) else ""), 1
                if (more := len(own) - longest_run) > 0:
                    yield f"@@ {more:,} more {word} lines are not shown @@", more
            at = edit.old.stop
        yield from ((_shown(" ", line), 0) for line in before[at : at + trail])


def _hunks(edits: list[_Edit]) -> Iterator[list[_Edit]]:
    start = 0
    for index, edit in enumerate(edits, 1):
        if index == len(edits) or edits[index].old.start - edit.old.stop > 2 * _CONTEXT_LINES:
            yield edits[start:index]
            start = index


def _shown(sign: str, line: str, counterpart: str = "") -> str:
    """A very long line is shown from where it first differs from its counterpart."""
    text = line.rstrip("\r\n")
    ending = "\n\\ No newline at end of file" * (text == line)
    if len(text) > MAX_LINE_CHARACTERS:
        start = max(0, Prefix.similarity(text, counterpart) - 100)
        more = len(text) - start - MAX_LINE_CHARACTERS
        text = "… " * (start > 0) + text[start : start + MAX_LINE_CHARACTERS]
        text += f" … {more:,} more characters" * (more > 0)
    return sign + text + ending


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
