"""Mends the ways in which tagged clauses can contradict what a request is."""

import re
from dataclasses import replace

from agent.intent.tagging import Clause, Span

SHORTEST_PASSAGE = 60

_WORD = re.compile(r"\w\w", re.ASCII)
_SAVING = ("create_file", "append_text")


def tidied(text: str, clauses: list[Clause]) -> list[Clause]:
    kept: list[Clause] = []
    for clause in clauses:
        clause = replace(clause, spans=tuple(_whole_words(text, span) for span in clause.spans))
        if kept and _is_more_of_a_passage(kept[-1], clause):
            *others, passage = kept[-1].spans
            end = clause.start + len(text[clause.start : clause.end].rstrip(".。"))
            spans = (*others, passage._replace(end=end))
            kept[-1] = replace(kept[-1], end=clause.end, spans=spans)
        elif not kept or re.search(r"\w", text[clause.start : clause.end]):
            kept.append(clause)
    # "Summarize this and save it:" comes before its passage.
    if kept[1:] and kept[0].intent == "summarize_text" and _ends_in_a_passage(kept[-1]):
        has_no_source = all(span.slot in ("it", "that") for span in kept[0].spans)
        return [kept[-1], *kept[1:-1]] if has_no_source else kept
    return kept


def _whole_words(text: str, span: Span) -> Span:
    """The tagger labels letters and digits apart, and may cut "dir2" in two."""
    slot, start, end = span
    while start and _WORD.fullmatch(text[start - 1 : start + 1]):
        start -= 1
    while end < len(text) and _WORD.fullmatch(text[end - 1 : end + 1]):
        end += 1
    return Span(slot, start, end)


def _ends_in_a_passage(clause: Clause) -> bool:
    last = clause.spans[-1] if clause.spans else Span("", 0, 0)
    is_long = sum(it.end - it.start for it in clause.spans if it.slot == "text") >= SHORTEST_PASSAGE
    return clause.intent == "summarize_text" and last.slot == "text" and is_long


def _is_more_of_a_passage(last: Clause, clause: Clause) -> bool:
    """A passage may hold any command. Only saving its summary is taken for the speaker's own."""
    slots = {span.slot for span in clause.spans}
    saves = clause.intent in _SAVING and "name" in slots and "text" not in slots
    return _ends_in_a_passage(last) and not saves
