"""Cuts a document's text into passages of about a paragraph."""

import math
import re
from collections.abc import Iterator

from semantic_text_splitter import TextSplitter

from executors.key_sentences import is_chinese, sentence_spans

# Either comes to about 250 tokens.
MOST_CHARACTERS, MOST_CHINESE_CHARACTERS = 1100, 380
MOST_PIECES = 10
_LONGEST_STRETCH = 20_000

_BLANK_LINE = re.compile(r"\n(?:[ \t]*\n)+")
# After a long line that ends no sentence, a break only wraps it, unless a list or a table follows.
_WRAP = re.compile(r"\n(?<=[^\n]{49}[^\n.!?:。！？：|]\n)(?![\s•*|#-]|\d+[.)] |\w+: )")
_CHINESE_WRAP = re.compile(r"\n(?<=[^\n]{29}[一-鿿，、]\n)(?=[一-鿿])")


def passages_in(text: str, *, is_prose: bool = True) -> Iterator[str]:
    most = MOST_CHINESE_CHARACTERS if is_chinese(text) else MOST_CHARACTERS
    unwrapped = _WRAP.sub(" ", _CHINESE_WRAP.sub("", text)) if is_prose else text
    for paragraph in _paragraphs(unwrapped, most // 5):
        if (parts := math.ceil(len(paragraph) / most)) == 1:
            yield paragraph
        else:  # even parts, so that the last is no mere stub
            characters = min(most, len(paragraph) // parts + most // 6)
            yield from TextSplitter(characters).chunks(paragraph)


def pieces_of(passage: str) -> list[str]:
    """Its sentences, with short ones joined, as are the lines of a list or of code."""
    least, pieces = len(passage) / MOST_PIECES, [""]
    for start, end in sentence_spans(passage):
        if len(pieces[-1]) > least:
            pieces.append("")
        pieces[-1] = f"{pieces[-1]} {passage[start:end]}".strip()
    return pieces


def _paragraphs(text: str, least: int) -> Iterator[str]:
    """A short one is joined to the next."""
    held = ""
    for paragraph in _BLANK_LINE.split(text):
        held = f"{held}\n\n{paragraph}".strip()
        if len(held) >= least:
            yield from _stretches(held)
            held = ""
    if held:
        yield held


def _stretches(paragraph: str) -> Iterator[str]:
    """The splitter takes quadratic time, so it gets a very long paragraph a part at a time."""
    start = 0
    while len(paragraph) - start > _LONGEST_STRETCH:
        earliest, latest = start + _LONGEST_STRETCH // 4, start + _LONGEST_STRETCH // 2
        gaps = (paragraph.rfind(gap, earliest, latest) for gap in ("\n", ". ", "。", " "))
        end = next((at + 1 for at in gaps if at > 0), latest)
        yield from filter(None, [paragraph[start:end].strip()])
        start = end
    yield paragraph[start:].strip()
