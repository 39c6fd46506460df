"""Support mode's reading of a turn: a courtesy, a matter for a person, or a question."""

import re

from agent.intent.answers import groups_in
from agent.intent.reading import Reading
from agent.intent.script import has_chinese, plain
from agent.knowledge.terms import terms
from agent.session import SessionState
from executors.errors import Phrase
from executors.plan import Step
from executors.reach import TicketType

MISSES_IN_A_ROW = 2
IRRITATED_TURNS = 2
_LIKELY_FROM = 0.3

_COURTESIES = {
    "farewell": Phrase("Goodbye.", "再见。"),
    "greeting": Phrase("Hello. What would you like to know?", "你好，请问想了解什么？"),
    "thanks": Phrase("Is there anything else you would like to know?", "还有什么想了解的吗？"),
}
# Each alone may be innocent, so it takes more than one such turn.
_IRRITATION = re.compile(
    r"[!！?？]{2}|\b[A-Z]{3,} [A-Z]{2,} [A-Z]{2,}\b|(?i:\b(?:seriously|come on|ugh|damn|the hell|"
    r"already (?:told|said|asked)|not what I|still (?:not|no|doesn't|haven't)|I (?:just )?said)\b)"
    r"|到底|说过了|怎么还|怎么又|不是这个|听不懂"
)


def courtesy(text: str) -> Phrase | None:
    if None in (found := groups_in(text, "support.toml")):
        return None
    return next((reply for kind, reply in _COURTESIES.items() if kind in found), None)


def triage(text: str, reading: Reading, state: SessionState, topics: str) -> Step:
    """Whatever else was asked for, files included, is only looked up."""
    is_irritated = bool(_IRRITATION.search(text[:2000]))
    state.irritation = state.irritation + 1 if is_irritated else max(0, state.irritation - 1)
    is_likely = reading.confidence >= _LIKELY_FROM
    if is_likely and any(step.intent == "handoff" for step in reading.steps):
        return Step(intent="handoff")
    if is_likely and reading.kind == "complaint":
        return handoff("complaint", "The user complained.")
    if state.irritation >= IRRITATED_TURNS:
        return handoff("complaint", "The user is growing angry.")
    if topic := _topic_in(text[:2000], topics):
        return handoff("sensitive_topic", f"The user raised a sensitive topic: {topic}.")
    return Step(intent="ask_knowledge", parameters={"question": text})


def after_miss(state: SessionState) -> Step | None:
    state.misses += 1
    reason = f"{MISSES_IN_A_ROW} turns in a row went unanswered or were not understood."
    return handoff("unanswered", reason) if state.misses >= MISSES_IN_A_ROW else None


def handoff(kind: TicketType, reason: str) -> Step:
    return Step(intent="handoff", parameters={"type": kind, "reason": reason})


def _topic_in(text: str, topics: str) -> str:
    """By stems, so that "refund" covers "refunded"."""
    said = f" {' '.join(terms(text))} "
    for topic in filter(None, map(str.strip, re.split("[,，]", topics))):
        stems = " ".join(terms(topic))
        if plain(topic) in plain(text) if has_chinese(topic) else stems and f" {stems} " in said:
            return topic
    return ""
