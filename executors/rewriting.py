"""A described edit: a model rewrites as little as it must, and the rest of the file is kept."""

import ast
import re
from dataclasses import replace

import prompts
from executors.action import Context
from executors.code_writing import definitions, write_checked
from executors.errors import Refused
from executors.languages import PYTHON, Language, of_file, syntax_error
from executors.text_files import TextFile, plain_newlines
from executors.text_model import Prompt, most_tokens, room_for_reply

_LEFT_OUT = re.compile(
    r"^[^\w\n]*(?:\.\.\.|…)[^\w\n]*$|(?:#|//|/\*|<!--|^[ \t]*[(\[])"
    r"(?:[^\w\n]{0,40}(?:\.\.\.|…)|.{0,200}(?:"
    r"rest of (?:the |your )?(?:code|file|function|class|method|script|program|text|document|impl)"
    r"|(?:rest|else|code|functions?|methods?|remains?|stays?) (?:is |are )?(?:unchanged|the same)"
    r"|existing code|as before|omitted|your code here|保持不变|其余.{0,100}不变|省略)"
    r"|[ (]{0,40}unchanged)",
    re.IGNORECASE | re.MULTILINE,
)
ASKS_TO_FIX = re.compile(r"\b(?:fix|repair|mend|debug|error|bug|work|pass)|修|错", re.IGNORECASE)
_ASKS_TO_ADD = re.compile(r"^\W*(?:add|insert|append|include)\b|加|插入", re.IGNORECASE)
_ASKS_TO_DROP = re.compile(
    r"\b(?:remov|delet|drop|renam|replac|strip|merg|inlin|rid\b)|删|去掉|改名|重命名|合并",
    re.IGNORECASE,
)
_ASKS_TO_SHRINK = re.compile(
    r"\b(?:short|simpl|tight|trim|conde|concis|cut|translat|rewrit|recursi|refactor)|简|缩|翻译|重写",
    re.IGNORECASE,
)
# Past this, rewriting one named function is worth losing sight of the rest.
_WHOLE_FILE_UP_TO_CHARACTERS = 600


def rewrite(context: Context, file: TextFile, instruction: str, failure: str = "") -> str:
    """`failure` is what a run of the file printed, for an instruction to mend it."""
    language = of_file(file.path)
    lines = file.lines
    start, end = _part_to_rewrite(file.text, instruction, language) or (0, len(lines))
    head, tail = "".join(lines[:start]), "".join(lines[end:])
    old = plain_newlines("".join(lines[start:end]))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", old))])
    tag = language.tag if language else ""
    request = f"{fence}{tag}\n{old.rstrip()}\n{fence}\n\nChange: {instruction}"
    request += failure and f"\nRunning it failed with:\n{failure}"
    prompt = Prompt.single(prompts.load("edit.txt"), request, 0)
    if len(old) > 8 * context.model.context_tokens or (
        (room := room_for_reply(context.model, prompt)) < (size := most_tokens(old))
    ):
        raise Refused(
            f"{file.path} is too long for this model to rewrite. Name the function to change, "
            "or say which words to replace.",
            f"{file.path} 太长，这个模型改不了。请说出要改的函数，或要替换的文字。",
        )
    # A file that was already broken may stay so: the request may be about something else.
    checked_as = (
        None
        if syntax_error(file.text, language) and not ASKS_TO_FIX.search(instruction)
        else language
    )

    def whole(new: str) -> str:
        return head + file.own_newlines(new) + tail

    def fault_in(new: str) -> str | None:
        return _loss(old, new, instruction) or syntax_error(whole(new), checked_as)

    return whole(
        write_checked(context, replace(prompt, max_tokens=min(room, 2 * size + 400)), fault_in)
    )


def _part_to_rewrite(
    code: str, instruction: str, language: Language | None
) -> tuple[int, int] | None:
    """The lines of the one top-level Python definition that the instruction names."""
    if language is not PYTHON or len(code) <= _WHOLE_FILE_UP_TO_CHARACTERS:
        return None
    if syntax_error(code, PYTHON) or _ASKS_TO_DROP.search(instruction):  # callers change too
        return None
    named = [
        node
        for node in ast.parse(code).body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        if _mentions(instruction, node.name)
    ]
    if len(named) != 1:
        return None
    (node,) = named
    return min(part.lineno for part in [node, *node.decorator_list]) - 1, node.end_lineno or 0


def _mentions(instruction: str, name: str) -> bool:
    spoken = r"[\W_]*".join(re.findall(r"[A-Z]?[a-z\d]+|[A-Z]+", name)) or name
    # The first word is the verb, even where a function has the same name.
    return bool(re.search(rf"(?<=[\W_]){spoken}\b", instruction, re.IGNORECASE | re.ASCII))


def _loss(old: str, new: str, instruction: str) -> str | None:
    if new.strip() == old.strip():
        return "it changed nothing"
    if len(_LEFT_OUT.findall(new)) > len(_LEFT_OUT.findall(old)):
        return "it left out part of the file instead of writing it in full"
    may_drop = bool(_ASKS_TO_DROP.search(instruction))
    for name in sorted(set(definitions(old)) - set(definitions(new))):
        if not (may_drop and _mentions(instruction, name)):
            return f"it dropped {name}"
    if may_drop or _ASKS_TO_SHRINK.search(instruction):
        return None
    if len(new) < 0.7 * len(old) or new.count("```") < old.count("```"):
        return "it dropped much of the file"
    if _ASKS_TO_ADD.search(instruction) and _filled_lines(new) < _filled_lines(old):
        return "it dropped some lines"
    return None


def _filled_lines(text: str) -> int:
    return sum(bool(line.strip()) for line in text.split("\n"))
