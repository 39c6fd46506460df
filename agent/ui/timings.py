"""Where a turn's time went, as a waterfall, and how long the session's turns have taken."""

import numpy as np
import streamlit as st

from agent.results import TurnResult
from agent.ui.text import Html, duration, show, tag
from agent.ui.visit import Visit

MOST_TURNS_COUNTED = 200

# Each mark, what ends at it, and the marks that it can follow, the likeliest first.
_STAGES = {
    "vad_done": ("Finding the speech", ()),
    "transcript": ("Recognising", ("vad_done",)),
    "turn_end": ("Waiting for the turn's end", ()),
    "plan": ("Planning", ("turn_end", "transcript")),
    "first_token": ("First token", ("plan",)),
    "last_token": ("Writing", ("first_token",)),
    "done": ("Acting", ("last_token", "plan", "turn_end", "transcript")),
    "first_audio": ("First audio", ("done", "first_token", "plan")),
    "queued": ("Sending it", ("first_audio",)),
}


def timings(visit: Visit, result: TurnResult) -> None:
    if not result.marks_ms:
        return
    panel = st.expander("Timing", icon=":material/timer:", key="timing", on_change="rerun")
    if not panel.open:
        return
    history = visit.runtime.history
    marks = (history.turn(result.session_id, result.turn_id) or result).marks_ms
    turns = history.turns(result.session_id, limit=MOST_TURNS_COUNTED)
    waits = [_wait_ms(turn.result) for turn in turns if turn.result.marks_ms] or [_wait_ms(result)]
    p50, p95 = np.percentile(waits, [50, 95])
    with panel:
        show(
            "waterfall", *(part for name in _STAGES if name in marks for part in _row(name, marks))
        )
        show(
            "note",
            f"From the end of the input to the answer, over this session's last {len(waits)} "
            f"turn{'s' * (len(waits) > 1)}: p50 {duration(p50)}, p95 {duration(p95)}.",
        )


def _wait_ms(result: TurnResult) -> float:
    return result.marks_ms.get("queued") or result.marks_ms.get("done", 0)


def _row(name: str, marks: dict[str, float]) -> tuple[Html, ...]:
    (words, follows), end, whole = _STAGES[name], marks[name], max(1, *marks.values())
    start = next((marks[it] for it in follows if marks.get(it, whole + 1) <= end), 0)
    place = f"margin-left: {start / whole:.1%}; width: {(end - start) / whole:.1%}"
    bar = tag("div", "", tag("div", "bar", style=place))
    return tag("span", "", words), bar, tag("span", "note", duration(end - start))
