from datetime import date

from executors.action import Action, Context, Outcome
from executors.actions.ask_knowledge import AskKnowledge
from executors.errors import Offer, Phrase
from executors.reach import Remembered

_NOTHING = Phrase("I don't remember anything about that.", "我不记得有这回事。")
_MOST_QUOTED_CHARACTERS = 120


class Recall(Action):
    """Answer a `question` about earlier sessions, or about facts that the user had Sayso keep."""

    effect = "read"
    question: str = ""

    def run(self, context: Context) -> Outcome:
        if found := context.reach.long_memory.recall(self.question):
            told = [_told(it) for it in found]
            return Outcome(Phrase(*("\n".join(lines) for lines in zip(*told, strict=True))))
        if self.question and context.reach.knowledge.sources_for(self.question):
            return AskKnowledge(question=self.question).run(context)
        raise Offer(_NOTHING, refuses=True)


def _told(it: Remembered) -> Phrase:
    when = _day(date.fromtimestamp(it.created))
    if not it.done:
        return Phrase(f"{when.en} you told me: “{it.said}”.", f"{when.zh}你告诉过我：“{it.said}”。")
    said = it.said[:_MOST_QUOTED_CHARACTERS].rstrip(".。")
    said += "…" * (len(it.said) > _MOST_QUOTED_CHARACTERS)
    later = Phrase(" That was undone later.", "后来撤销了。") if it.is_undone else Phrase("", "")
    return Phrase(
        f"{when.en}: {it.done} You had said “{said}”.{later.en}",
        f"{when.zh}：{it.done}当时你说“{said}”。{later.zh}",
    )


def _day(day: date) -> Phrase:
    recent = {0: Phrase("Today", "今天"), 1: Phrase("Yesterday", "昨天")}
    dated = Phrase(f"On {day.day} {day:%B %Y}", f"{day.year}年{day.month}月{day.day}日")
    return recent.get((date.today() - day).days, dated)
