"""Shows words from people, files and models as text, never as markup.

Streamlit reads Markdown in nearly every string: labels, captions, alerts, toasts and tooltips.
Such words therefore reach the page only through this module, `st.text` or `st.code`.
"""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Literal

import streamlit as st

from executors.errors import SaysoError

Tone = Literal["plain", "accent", "good", "warn", "bad"]

_FENCED = re.compile(r"^```([\w+#-]*)[ \t]*\n(.*?)(?:^```[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)
_TALLEST_CODE_LINES = 22


class Html(str):
    """Markup that `tag` built. Any other string is escaped."""


def tag(name: str, classes: str, *children: str, **attributes: str) -> Html:
    inside = "".join(child if isinstance(child, Html) else escape(child) for child in children)
    pairs = {"class": classes, **attributes}.items()
    listed = "".join(f' {key}="{escape(value)}"' for key, value in pairs)
    return Html(f"<{name}{listed}>{inside}</{name}>")


def badge(words: str, tone: Tone = "plain") -> Html:
    return tag("span", f"badge {tone}", words)


def show(classes: str, *children: str) -> None:
    st.html(tag("div", f"sayso {classes}", *children))


def show_problem(words: str, tone: Tone = "bad") -> None:
    show("", tag("div", f"problem {tone}", words, role="alert"))


def show_progress(message: str, fraction: float | None) -> None:
    known = {} if fraction is None else {"value": f"{fraction:.3f}"}
    show("note", message, tag("progress", "", **known))


def show_code(code: str, syntax: str) -> None:
    is_tall = code.count("\n") > _TALLEST_CODE_LINES or len(code) > 4000
    st.code(code, syntax, wrap_lines=syntax == "text", height=460 if is_tall else "content")


def show_prose(words: str) -> None:
    """Fenced code is highlighted; nothing else is interpreted."""
    parts = _FENCED.split(words)
    for at in range(0, len(parts), 3):
        if parts[at].strip():
            show("prose", parts[at].strip())
        if fenced := parts[at + 1 : at + 3]:
            show_code(fenced[1], fenced[0] or "text")


def label(words: str) -> str:
    """For a widget's label. Escaped text would still get links and emoji; a code span does not."""
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    return f"{fence} {' '.join(words.split())} {fence}"


def clipped(words: str, most: int) -> str:
    return words if len(words) <= most else f"{words[: most - 1].rstrip()}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return ""
    return (
        f"{max(1, milliseconds):.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"
    )


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def explained(work: Callable[..., object]) -> Callable[..., None]:
    """For a widget's callback: a refusal becomes a toast."""

    def callback(*arguments: object) -> None:
        try:
            work(*arguments)
        except (SaysoError, OSError) as error:
            st.toast(label(str(error)), duration="long")

    return callback


def show_table(rows: Sequence[Mapping[str, str]]) -> None:
    head = tag("tr", "", *(tag("th", "", name) for name in rows[0]))
    body = (tag("tr", "", *(tag("td", "", cell) for cell in row.values())) for row in rows)
    show("table", tag("table", "", head, *body))
