"""Collects sentences word for word until the speaker says to stop."""

import re

from agent.intent.script import has_chinese, plain
from executors.plan import Step

_START = re.compile(
    r"\W*(?:(?:ok(?:ay)?|please|now|can you|could you|let's)\W+)*"
    r"(?:take|start|begin|do) (?:an? |some )?dictation\W*(?:(?:in ?to|in|to|for) (?P<en>.*))?"
    r"|(?:请|帮我)?开始?(?:听写|口述)(?:[到在，, ]*(?P<zh>.*))"
)
# "A new line of products" is dictation.
_CONTROL = re.compile(
    r"(?<!\ba )(?<!\bthe )(?<!\bour )(?<!\bto )"
    r"(?:(?P<stop>\b(?:stop|end|finish) (?:the )?dictat(?:ion|ing)\b|(?:停止|结束)(?:听写|口述))"
    r"|(?P<scratch>\bscratch that\b(?! \w)|删掉上一句)"
    r"|(?P<paragraph>\bnew paragraph\b|另起一段)"
    r"|(?P<line>\b(?:new ?|next )line\b(?! of\b)|换行))[\s.,!。，！]*"
)


def asked_for(text: str) -> str | None:
    """The file as it was named, "" if none was, or None if this is no request for dictation."""
    if not (asked := _START.fullmatch(plain(text).rstrip(" .?!。？！"))):
        return None
    name = text[slice(*asked.span(asked.lastgroup))] if asked.lastgroup else ""
    return re.sub(r"(?i)^(?:the |a |my )?(?:new )?(?:file (?:called |named )?)?|里$", "", name)


class Dictation:
    def __init__(self, name: str) -> None:
        self.name = name
        self.is_over = False
        self._pieces: list[str] = []

    def add(self, words: str) -> None:
        at = 0
        for control in _CONTROL.finditer(plain(words)):
            self._keep(words[at : control.start()].rstrip(" ,，"))
            at = control.end()
            if control.lastgroup == "stop":
                self.is_over = True
                return
            if control.lastgroup == "scratch":
                del self._pieces[-1:]
            else:
                self._pieces.append("\n" if control.lastgroup == "line" else "\n\n")
        self._keep(words[at:])

    @property
    def text(self) -> str:
        text = ""
        for piece in self._pieces:
            needs_space = text[-1:].strip() and piece.strip() and not has_chinese(text[-2:])
            text += " " * bool(needs_space) + piece
        return text.strip()

    @property
    def step(self) -> Step:
        if self.name:
            return Step(intent="append_text", parameters={"path": self.name, "content": self.text})
        return Step(
            intent="create_file", parameters={"path": "dictation.txt", "content": self.text}
        )

    def _keep(self, words: str) -> None:
        """Sentence by sentence, since "scratch that" takes back one."""
        sentences = re.split(r"(?<=[.!?]) +(?=[A-Z])|(?<=[。！？])", words.strip())
        self._pieces += filter(None, sentences)
