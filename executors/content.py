"""The text that goes into a file: dictated, written by the model, or an earlier step's output."""

import re

import prompts
from executors.action import Action, Context
from executors.errors import NeedsInput, Refused
from executors.key_sentences import is_chinese
from executors.text_model import Prompt, Watch, fitted

_SMALL_WORDS = frozenset(
    "a an the that which to of for in and with me my some simple function script program code "
    "algorithm implementation".split()
)


class WritesContent(Action):
    content: str = ""
    about: str = ""
    from_previous: bool = False

    def text(self, context: Context) -> str:
        if self.content:
            return self.content
        if self.about:
            require_chinese(context, self.about)
            request = self.about if is_chinese(self.about) else f"Write this: {self.about}"
            prompt = Prompt.single(prompts.load("compose.txt"), request, 1500)
            text = context.model.write(fitted(context.model, prompt), _showing(context)).strip()
            if not text:
                raise Refused("The model wrote nothing. Try other words.", "模型没有写出内容。")
            return text
        if self.from_previous and not context.memory.output:
            raise NeedsInput("What text should I use?", "要用什么内容？", "content")
        return context.memory.output if self.from_previous else ""


def _showing(context: Context) -> Watch:
    def watch(text: str) -> bool:
        context.show(text)
        return False

    return watch


def require_chinese(context: Context, request: str) -> None:
    if is_chinese(request) and not context.model.capable:
        raise Refused(
            "This model cannot write Chinese. SAYSO_LLM or SAYSO_LOCAL_MODEL selects a better one.",
            "当前的小模型不会写中文。用 SAYSO_LLM 或 SAYSO_LOCAL_MODEL 换一个更强的模型就可以了。"
            "文件操作不受影响。",
        )


def telling_words(text: str) -> list[str]:
    words = re.findall(r"[^\W_]+", text[:200].lower().replace("'", ""))
    return [word[:12] if not word.isascii() else word for word in words if word not in _SMALL_WORDS]
