"""Reads the example frames under `prompts/examples` and fills them in."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from random import Random

import prompts
from agent.intent.tagging import Clause, Span

_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")
_MARK = re.compile(r"\[(\w+):([^\]]*)\]|\{(~?)(\w+)\}")
_SLOT_OF = dict.fromkeys(("new", "bare", "file", "folder"), "name") | {"passage": "text"}

Piece = tuple[str, str]
"""Words, and their slot; "" for none."""
Fill = Callable[[str], list[Piece]]
"""Gives the pieces for a placeholder, with the slot "*" on the part that is its value."""


@dataclass
class Part:
    """One clause of an example."""

    intent: str
    pieces: list[Piece] = field(default_factory=list)


@cache
def frames(language: str) -> dict[str, list[str]]:
    """By the name of the file that they stand in."""
    folder = f"examples/{language}/frames"
    names = sorted(file.name for file in files(prompts).joinpath(folder).iterdir())
    return {name.removesuffix(".txt"): prompts.lines(f"{folder}/{name}") for name in names}


@cache
def words(language: str, pool: str) -> list[str]:
    return prompts.lines(f"examples/{language}/words/{pool}.txt")


def expand(frame: str, fill: Fill, random: Random) -> list[Part]:
    parts = []
    for clause in frame.split(" ;; "):
        intent, body = clause.split("> ", 1)
        body = _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), body)
        parts.append(Part(intent, _pieces(body, fill, keep_all=intent == "nothing")))
    return parts


def _pieces(body: str, fill: Fill, *, keep_all: bool) -> list[Piece]:
    """A negated clause keeps its names: "don't delete a.txt, rename it" needs them."""
    pieces: list[Piece] = []
    at = 0
    for mark in _MARK.finditer(body):
        pieces.append((body[at : mark.start()], ""))
        at = mark.end()
        name = mark[1] or mark[4]
        slot = "" if mark[3] and not keep_all else _SLOT_OF.get(name, name)
        if mark[1]:
            pieces.append(
                ("".join(text for text, _ in _pieces(mark[2], fill, keep_all=False)), slot)
            )
        else:
            pieces += [(text, slot if part == "*" else part) for text, part in fill(name)]
    return [*pieces, (body[at:], "")]


def assemble(parts: list[Part], gap: str) -> tuple[str, list[Clause]]:
    """The request's text and its true clauses. `gap` stands between clauses."""
    text, clauses = "", []
    for part in parts:
        start, spans = len(text), []
        for piece, slot in [*part.pieces, (gap, "")]:
            text += piece.lstrip(" ") if not text or text[-1] == " " else piece
            if slot and piece.strip():
                end = len(text.rstrip())
                spans.append(Span(slot, end - len(piece.strip()), end))
        clauses.append(Clause(part.intent, start, len(text), tuple(spans)))
    return text.rstrip(), clauses
