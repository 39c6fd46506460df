"""Reads "yesterday" or "last week" in a question as a stretch of time."""

import re
from datetime import date, datetime, time, timedelta

# Days ago, from the latest to the earliest. People use these words loosely, so the spans are wide.
_PERIODS = {
    r"day before yesterday|前天": (2, 2),
    r"yesterday|last night|昨[天晚日]": (1, 1),
    r"today|this (?:morning|afternoon|evening)|just now|今[天早晚]|刚才|刚刚": (0, 0),
    r"the other day|(?:a few|some|a couple of) days ago|前[几两]天": (1, 7),
    r"this week|[这本]个?(?:周|星期|礼拜)": (0, 7),
    r"last week|a week ago|上个?(?:周|星期|礼拜)": (1, 14),
    r"last month|a month ago|上个月": (7, 62),
}


def period_in(question: str) -> tuple[str, float, float]:
    """The question without those words, and the stretch in Unix seconds."""
    for words, (latest, earliest) in _PERIODS.items():
        rest, count = re.subn(words, " ", question, flags=re.IGNORECASE)
        if count:
            return rest, _midnight(earliest), _midnight(latest - 1)
    return question, 0, float("inf")


def _midnight(days_ago: int) -> float:
    return datetime.combine(date.today() - timedelta(days_ago), time()).timestamp()
