"""The closed phrases that steer a conversation. They never reach the planner."""

import re
from typing import Literal

from agent.intent.answers import groups_in

Kind = Literal["listening", "murmur", "hush", "resume", "sleep"]

# Whisper has never seen the name, and spells it by ear.
_WAKE = re.compile(
    r"^\W*(?:hey|hi|hay|okay|ok|嘿|嗨|你好)\W*"
    r"(?:s[aei]+y?[ -]?[sz]+(?:o+w?|oh|aw)\b|[塞赛][索搜])\W*",
    re.IGNORECASE,
)


def phrase(text: str) -> Kind | None:
    """The most telling kind wins: "okay, stop" is a hush."""
    found = groups_in(text.replace("?", "").replace("？", ""), "conversation.toml")
    if found <= {"sleep", "resume", "hush", "murmur", "listening", "padding"}:
        kinds: tuple[Kind, ...] = ("sleep", "hush", "resume", "murmur", "listening")
        return next((kind for kind in kinds if kind in found), None)
    return None


def after_wake_words(text: str) -> str | None:
    """What follows "hey Sayso", or None without those words."""
    return text[woken.end() :] if (woken := _WAKE.match(text)) else None
