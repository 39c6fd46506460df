import re

import prompts
from executors.action import Action, Context, Outcome
from executors.content import require_chinese
from executors.errors import CutOff, Phrase, Refused
from executors.text_model import Message, Prompt, most_tokens

_DEEDS = (
    "saved|created|deleted|removed|moved|renamed|copied|added|updated|set|sent|scheduled|edited|"
    "written|appended"
)
_THINGS = (
    r"(?:(?:file|folder|director(?:y|ie)|document|note|list|change|alarm|reminder|timer|email)s?"
    r"|\w+\.[a-z]{1,4})\b"
)
# A deed counts only with such a thing, so that "I moved to Paris" may stand in a story.
_CLAIMS_A_DEED = re.compile(
    rf"^\W*(?:(?:ok(?:ay)?|sure|all|file|successfully)\W+)?(?:done|{_DEEDS})"
    r"(?: it| to \S+| as \S+| \S+\.\w+| successfully)?[.!]"
    rf"|\bI(?:['’]ve| have)?(?: just| now| successfully)? (?:{_DEEDS})"
    rf"(?: (?:it|that|them|this)\b|\b[^.!?\n]{{0,40}}\b{_THINGS})"
    rf"|\b(?:{_THINGS}|it|that)\W* (?:ha(?:s|ve) been|is now|was successfully)"
    rf"(?: successfully)? (?:{_DEEDS})\b"
    rf"|\byour \w* ?{_THINGS} (?:was|were|is|are) (?:{_DEEDS})\b"
    r"|(?:^|我|文件夹?|[好的]，)已经?(?:为你|为您|帮你|成功)?(?:保存|创建|删除|移动|添加|设置|修改)",
    re.IGNORECASE,
)
_NOTHING_DONE = Phrase(
    "I haven't changed anything. I can create, edit, move, find and summarize files; "
    "tell me which file, and what to do with it.",
    "我没有做任何改动。我可以创建、修改、移动、查找和总结文件，请告诉我是哪个文件、要做什么。",
)
REPLY_TOKENS = 800


class GeneralChat(Action):
    """Talk, answer a general question, or write prose that is not to be saved."""

    effect = "read"
    message: str = ""

    def run(self, context: Context) -> Outcome:
        require_chinese(context, self.message)
        written = ""

        def watch(text: str) -> bool:
            nonlocal written
            written = text
            if _CLAIMS_A_DEED.search(text):
                return True
            context.show(text)
            return False

        try:
            answer = context.model.write(self._prompt(context), watch).strip()
        except CutOff:  # worth reading, but never offered as something to save
            return Outcome(Phrase(f"{written} …", f"{written} …"))
        # Chat cannot act, so a claim to have done something is always false.
        if not answer or _CLAIMS_A_DEED.search(f"{answer}."):
            return Outcome(_NOTHING_DONE)
        return Outcome(Phrase(answer, answer), answer, "prose")

    def _prompt(self, context: Context) -> Prompt:
        system = prompts.load("chat.txt")
        asked = self.message + context.known_of_user(self.message)
        room = context.model.context_tokens - REPLY_TOKENS - most_tokens(system + asked) - 50
        if room < 0:
            raise Refused(
                "That is too long for the model to read. I can summarize it instead.",
                "这段话太长，模型读不完。我可以帮你总结。",
            )
        earlier = context.conversation
        while sum(most_tokens(message["content"]) + 8 for message in earlier) > room:
            earlier = earlier[2:]
        return Prompt(system, [*earlier, Message(role="user", content=asked)], REPLY_TOKENS)
