from executors.action import Action, Context, ExistingFile, Outcome
from executors.errors import NeedsInput, Offer, Phrase, Refused
from executors.plan import Step

_NOT_COVERED = Phrase("That is not in your documents.", "你的文档里没有这个内容。")
_HAND_OFF = Phrase("Shall I file a ticket for a person?", "要提交工单转给人工吗？")
_STILL_READING = Phrase(
    "I have not found that so far, but I am still reading your documents. Ask again soon.",
    "暂时没有找到，我还在读取你的文档，请稍后再问。",
)


class AskKnowledge(Action):
    """Answer a `question` about what the user's documents say, or what the one at `path` says."""

    effect = "read"
    question: str = ""
    path: ExistingFile = ""

    def run(self, context: Context) -> Outcome:
        if not self.question:
            raise NeedsInput("What do you want to know?", "你想问什么？", "question")
        if self.path:
            self.path = context.target(self.path)
            if context.stage.is_private(self.path):
                raise Refused(
                    f"{self.path} is hidden or ignored, so it is not indexed. I can read it out.",
                    f"{self.path} 是隐藏或被忽略的文件，没有编入索引。我可以直接读出来。",
                )
        knowledge = context.reach.knowledge
        if sources := knowledge.sources_for(self.question, self.path):
            quote = sources[0].quote
            return Outcome(Phrase(quote, quote), quote, "prose", "answer.txt", sources=sources)
        if knowledge.is_reading:
            raise Offer(_STILL_READING, refuses=True)
        raise Offer(_NOT_COVERED, _HAND_OFF, step=Step(intent="handoff"), refuses=True)
