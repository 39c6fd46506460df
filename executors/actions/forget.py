from pydantic.json_schema import SkipJsonSchema

from executors.action import Action, Context, Outcome
from executors.errors import Offer, Phrase, Refused
from executors.plan import Step


class Forget(Action):
    """Drop a remembered `fact`, the latest one, or `everything`."""

    effect = "read"
    fact: str = ""
    everything: bool = False
    agreed: SkipJsonSchema[list[str]] = []  # noqa: RUF012
    """The facts that the user was asked about. Forgetting cannot be undone."""

    def run(self, context: Context) -> Outcome:
        memory = context.reach.long_memory
        if self.agreed:
            memory.forget(self.agreed)
            self.agreed = []
            return Outcome(Phrase("Forgotten.", "已经忘掉了。"))
        if not (facts := memory.facts(self.fact)[: None if self.everything else 1]):
            raise Refused("I remember no such thing.", "我没有记过这件事。")
        question = Phrase(f"Forget “{facts[0].said}”?", f"要忘掉“{facts[0].said}”吗？")
        if (count := len(facts)) > 1:
            question = Phrase(
                f"Forget all {count} things you told me?", f"要忘掉全部 {count} 条吗？"
            )
        step = Step(intent="forget", parameters={"agreed": [fact.key for fact in facts]})
        raise Offer(question, step=step)
