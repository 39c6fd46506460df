"""What can go wrong in a turn, in words for the person who asked."""

from collections.abc import Sequence
from typing import NamedTuple

from executors.plan import Step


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


class NotFound(Refused):
    def __init__(self, what: str) -> None:
        super().__init__(f"There is no {what}.")


class NeedsInput(SaysoError):
    """A question whose answer fills one parameter of one step."""

    def __init__(self, en: str, zh: str, parameter: str, options: Sequence[str] = ()) -> None:
        super().__init__(en, zh)
        self.parameter = parameter
        self.options = list(options)
        self.step = 0


class Offer(SaysoError):
    """An answer that is no result. It may end in a question, to which a "yes" runs `step`."""

    def __init__(self, *said: Phrase, step: Step | None = None, refuses: bool = False) -> None:
        super().__init__(" ".join(it.en for it in said), "".join(it.zh for it in said))
        self.lead = said[0]
        self.step = step
        self.refuses = refuses


class StepFailed(SaysoError):
    """A program or a tool ran, and says that it failed."""

    def __init__(self, said: Phrase, output: str) -> None:
        super().__init__(*said)
        self.output = output


class CutOff(SaysoError):
    def __init__(self) -> None:
        super().__init__(
            "The model reached its length limit before it finished. Ask for something smaller.",
            "模型还没写完就到了长度上限。请把要求缩小一些。",
        )


class Cancelled(SaysoError):
    def __init__(self) -> None:
        super().__init__("Stopped. Nothing was changed.", "已停止，没有改动任何文件。")
