import re
from typing import Any

from pydantic import PrivateAttr

from executors import tool_use
from executors.action import Call, Context, ExternalAction, Outcome
from executors.errors import NeedsInput, Phrase, Refused
from executors.reach import Tool

# How many tools are offered, and how far behind the nearest. A small model only settles near ties.
OFFERED_TO_SMALL, OFFERED_TO_CAPABLE = (3, 0.04), (8, 0.3)
EVIDENT_FROM = 0.45

_FINAL = Phrase("This cannot be undone.", "这个操作无法撤销。")
_SENDS_A_FILE = re.compile(
    r"(?i)(?:\b(?:e-?mail|mail|send|post|forward|share) |把 ?)([\w/-]+\.\w+)(?![\w.]*@)"
)
_REFERS_BACK = re.compile(
    r"\b(?:e-?mail|mail|send|post|forward|text|share|message)(?: \w+)? "
    r"(?:it|that|this|them|the (?:summary|result|output|answer|list)s?)\b(?= to\b| over\b|\W*$)"
    r"|把(?:它|这个|那个|结果|总结|摘要)|^\W*(?:然后|再|并)?(?:用邮件)?发(?:邮件)?给\S+$",
    re.IGNORECASE,
)


class UseTool(ExternalAction):
    """Carry out a `request` with an outside service: email, the web, a calendar, a smart home."""

    request: str = ""
    _tool: Tool = PrivateAttr()
    _arguments: dict[str, Any] = PrivateAttr()

    def prepare(self, context: Context) -> Call:
        if not self.request:
            raise NeedsInput("What should the tool do?", "要用工具做什么？", "request")
        model, toolbox = context.model, context.reach.tools
        near = toolbox.nearest(self.request)
        most, margin = OFFERED_TO_CAPABLE if near[1:] and model.capable else OFFERED_TO_SMALL
        offered = [tool for nearness, tool in near[:most] if nearness >= near[0][0] - margin]
        is_evident = bool(near) and near[0][0] >= EVIDENT_FROM
        needs_choosing = len(offered) > is_evident
        tool = (
            tool_use.chosen(model, self.request, offered)
            if needs_choosing
            else next(iter(offered), None)
        )
        if not tool:
            raise Refused("None of your tools does that.", "你的工具里没有能做这件事的。")
        previous = self._text_meant(context)
        self._tool = tool
        self._arguments = tool_use.arguments_for(model, self.request, tool, previous)
        name = tool.name.replace("_", " ")
        return Call(
            intent="use_tool",
            summary=Phrase(f"call the tool “{name}”", f"调用工具“{name}”").spoken_in(
                context.language
            ),
            tool=tool.full_name,
            arguments=self._arguments,
            note=_FINAL.spoken_in(context.language),
            # A doubtful match is shown first, and so is whatever stems from a hidden file.
            is_trusted=tool.is_trusted
            and (is_evident or model.capable)
            and not context.read_private,
        )

    def _text_meant(self, context: Context) -> str:
        """What is to be sent, if that is a file or what the step before gave."""
        if (named := _SENDS_A_FILE.search(self.request)) and context.stage.exists(
            path := context.target(named[1])
        ):
            return context.read(path).text
        memory = context.memory
        if not _REFERS_BACK.search(self.request) or not (memory.output_is_latest or memory.paths):
            return ""
        return memory.output if memory.output_is_latest else context.read(context.target("")).text

    def run(self, context: Context) -> Outcome:
        output, name = (
            context.reach.tools.call(self._tool, self._arguments),
            self._tool.name.replace("_", " "),
        )
        syntax = "json" if output.lstrip().startswith(("{", "[")) else "text"
        reply = Phrase(f"Called “{name}”.", f"已调用“{name}”。")
        return Outcome(reply, output, syntax, "result.txt")
