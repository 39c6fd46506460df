from executors.action import Action, Context, Outcome
from executors.errors import NeedsInput, Phrase, Refused

MOST_CHARACTERS = 2000


class Remember(Action):
    """Keep a `fact` or preference of the user's for later sessions."""

    effect = "read"
    fact: str = ""

    def run(self, context: Context) -> Outcome:
        if not (fact := self.fact.strip(" .。")):
            raise NeedsInput("What should I remember?", "要我记住什么？", "fact")
        if len(fact) > MOST_CHARACTERS:
            raise Refused(
                f"I remember up to {MOST_CHARACTERS:,} characters at a time. Put that in a file.",
                f"我一次最多记 {MOST_CHARACTERS:,} 个字，请把它存到文件里。",
            )
        context.reach.long_memory.remember(fact)
        return Outcome(Phrase(f"I'll remember: “{fact}”.", f"记住了：“{fact}”。"))
