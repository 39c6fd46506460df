"""What can go wrong in a turn, in words for the person who asked."""

from collections.abc import Sequence
from typing import NamedTuple


class Phrase(NamedTuple):
    en: str
    zh: str

    def spoken_in(self, language: str) -> str:
        return self.zh if language == "zh" else self.en


class SaysoError(Exception):
    """A failure whose message names the cause and, where there is one, the remedy."""

    def __init__(self, en: str, zh: str = "") -> None:
        super().__init__(en)
        self.phrase = Phrase(en, zh or en)


class Refused(SaysoError):
    """The request was understood, and Sayso will not do it."""


class NeedsInput(SaysoError):
    """A question whose answer fills one parameter of one step."""

    def __init__(self, en: str, zh: str, parameter: str, options: Sequence[str] = ()) -> None:
        super().__init__(en, zh)
        self.parameter = parameter
        self.options = list(options)
        self.step = 0


class CutOff(SaysoError):
    def __init__(self) -> None:
        super().__init__(
            "The model reached its length limit before it finished. Ask for something smaller.",
            "模型还没写完就到了长度上限。请把要求缩小一些。",
        )


class Cancelled(SaysoError):
    def __init__(self) -> None:
        super().__init__("Stopped. Nothing was changed.", "已停止，没有改动任何文件。")
