"""Gets a checked block of code, and nothing else, out of a language model."""

import re
from collections.abc import Callable
from dataclasses import replace

from executors.action import Context
from executors.errors import CutOff, Refused
from executors.text_model import Message, Prompt

_OPENING_FENCE = re.compile(r"^ {0,3}(`{3,})[^`\n]*\n", re.MULTILINE)
_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:export|default|public|private|static|async|pub|final) ){0,8}(?:"
    r"(?:def|class|function|func|fn|fun|struct|interface) +(?:\([^)\n]*\) )?(\w+)"
    r"|const (\w+) = (?:async )?(?:function|\([^)\n]*\) =>|\w+ =>)"
    r"|(?:[\w:<>\[\],]+[ *&]+)*(?!(?:if|for|while|switch|catch)\b)(\w+) ?\([^;()\n]*\)\s*\{)",
    re.MULTILINE,
)
_TALK = re.compile(r"\s*(?:Sure|Certainly|Of course|Here(?: is|'s| are)|Sorry|I(?:'m| am| can))\b")


def definitions(code: str) -> list[str]:
    return ["".join(names) for names in _DEFINITION.findall(code)]


def first_block(reply: str) -> tuple[str, bool]:
    """The first fenced block, or else the whole reply, and whether the block has closed."""
    if not (opening := _OPENING_FENCE.search(reply)):
        return reply, False
    code = reply[opening.end() :]
    closing = re.search(rf"^ {{0,3}}{opening[1]}", code, re.MULTILINE)
    return (code[: closing.start()], True) if closing else (code, False)


def write_checked(context: Context, prompt: Prompt, fault_in: Callable[[str], str | None]) -> str:
    """Tries twice; the second request names what was wrong with the first answer."""

    def watch(reply: str) -> bool:
        code, closed = first_block(reply)
        context.show(code if _OPENING_FENCE.search(reply) else "")
        return closed  # what follows the block is prose that nobody should wait for

    fault: str | None = None
    for _ in range(2):
        try:
            reply = context.model.write(_warned(prompt, fault), watch)
        except CutOff:
            fault = "it ran past the length limit"
            continue
        code = first_block(reply)[0].strip("\n").rstrip() + "\n"
        if not code.strip():
            fault = "it was empty"
        elif _TALK.match(reply) and not _OPENING_FENCE.search(reply):
            fault = "it had no fenced block"
        elif not (fault := fault_in(code)):
            return code
    raise Refused(
        f"The model's answer was unusable twice ({fault}), so nothing was changed. "
        "Try other words, a smaller request or a stronger model.",
        f"模型两次给出的结果都不能用（{fault}），所以没有改动。请换个说法或换更强的模型。",
    )


def _warned(prompt: Prompt, fault: str | None) -> Prompt:
    if not fault:
        return prompt
    *earlier, last = prompt.messages
    warning = f"\n\nAn earlier answer was rejected: {fault[:200]}. Avoid that."
    return replace(
        prompt, messages=[*earlier, Message(role="user", content=last["content"] + warning)]
    )
