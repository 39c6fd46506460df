"""What an action declares, and what it is given to work with."""

import fnmatch
import posixpath
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, Field

from executors.errors import NeedsInput, Phrase, Refused
from executors.journal import Journal
from executors.plan import IT, THEM, Memory
from executors.reach import Reach, Source, Ticket
from executors.stage import Stage, missing
from executors.text_files import TextFile
from executors.text_model import Message, TextModel


class Role(Enum):
    """What a parameter names, which tells planners how to read spoken words for it."""

    EXISTING = "an existing file or folder"
    EXISTING_FILE = "an existing file"
    EXISTING_OR_NEW = "a file that is made if it is missing"
    NEW_FILE = "a new file"
    NEW_NAME = "a new name that gets no default extension"
    FOLDER = "a folder to work in"


ExistingPath = Annotated[str, Role.EXISTING]
ExistingFile = Annotated[str, Role.EXISTING_FILE]
NewFile = Annotated[str, Role.NEW_FILE]
NewName = Annotated[str, Role.NEW_NAME]
FolderPath = Annotated[str, Role.FOLDER]


@dataclass
class Outcome:
    reply: Phrase | None = None
    """What to say. A staged step leaves this out, because its changes speak for it."""
    output: str = ""
    syntax: str = "text"
    output_name: str = ""
    paths: list[str] = field(default_factory=list)
    """What the step acted on, which "it" means from here on."""
    needs_approval: bool = True
    reply_if_asking: Phrase | None = None
    """Takes the place of a `reply` that is true only once the command is committed."""
    sources: list[Source] = field(default_factory=list)
    ticket: Ticket | None = None


@dataclass
class Context:
    stage: Stage
    journal: Journal
    model: TextModel
    session_id: str
    language: str
    memory: Memory
    conversation: list[Message]
    reach: Reach
    show: Callable[[str], None] = lambda _text: None
    """Takes the step's output so far. Raises `Cancelled` once the turn is stopped."""
    renamed: dict[str, str] = field(default_factory=dict)
    """Names that were taken, and the free ones that this command's new files got instead."""
    read_private: bool = False
    """Whether a hidden or ignored file was read, so that any output may stem from it."""

    def __post_init__(self) -> None:
        self.paths_before = self.memory.paths

    def read(self, path: str) -> TextFile:
        self.read_private |= self.stage.is_private(path)
        return self.stage.read_text(path)

    def known_of_user(self, subject: str) -> str:
        """What the user had Sayso remember that bears on a subject, to follow a request."""
        facts = self.reach.long_memory.facts(subject[:500])[:3] if subject else []
        told = "; ".join(fact.said[:300] for fact in facts)
        return told and f"\n(I told you earlier: {told}.)"

    def folder(self, folder: str) -> str:
        if folder == IT and not self.memory.folder:
            raise NeedsInput("Which folder?", "哪个文件夹？", "folder")
        return self.stage.confine(self.memory.folder if folder == IT else folder)

    def visible_folder(self, folder: str) -> str:
        """An existing folder to look through. An empty answer for a private one would be untrue."""
        path = self.folder(folder)
        if not self.stage.is_folder(path):
            raise Refused(f"There is no folder {path}.", f"没有 {path} 这个文件夹。")
        if self.stage.is_private(path):
            raise Refused(
                f"{path} is hidden or ignored, so I don't look through it. Name a file in it.",
                f"{path} 是隐藏或被忽略的文件夹，我不会查看它。请说出其中的文件名。",
            )
        return path

    def new_file(self, path: str, folder: str, *, overwrite: bool) -> str:
        asked = posixpath.join(self.folder(folder), path)
        real = self.stage.confine(asked)
        if not real or asked.endswith("/"):
            raise NeedsInput("What should the file be called?", "文件叫什么名字？", "path")
        if not overwrite:
            self.renamed[real] = self.stage.free_name(self.stage.confine(asked, follow_link=False))
        return real if overwrite else self.renamed[real]

    def target(self, path: str, *, follow_link: bool = True) -> str:
        """One path, which need not exist. Without a name it is the one last acted on."""
        if path in ("", IT, THEM):
            if not self.memory.paths:
                raise NeedsInput("Which file?", "哪个文件？", "path")
            path = self.memory.paths[-1]
        real = self.stage.confine(path, follow_link=follow_link)
        return self.renamed.get(real, real)

    def targets(self, path: str) -> list[str]:
        """The existing paths that a name, a pronoun or a pattern such as `*.log` stands for."""
        if not path:
            raise NeedsInput("Which file?", "哪个文件？", "path")
        folder, pattern = posixpath.split(path)
        if "*" in pattern:
            folder = self.visible_folder(folder)
            found = [
                inside
                for inside, is_folder in self.stage.visible(folder).items()
                if posixpath.dirname(inside) == folder
                and not is_folder
                and matches(inside, pattern)
            ]
            if not found:
                raise Refused(f"No file matches {path}.", f"没有符合 {path} 的文件。")
            return found
        names = self.memory.paths if path == THEM and self.memory.paths else [path]
        found = [self.target(name, follow_link=False) for name in names]
        for real in found:
            if not self.stage.exists(real):
                raise missing(real)
        return found


def matches(path: str, pattern: str) -> bool:
    """Whether a file's name fits a glob, or one of several joined by `|`, whatever the case."""
    name = posixpath.basename(path).lower()
    return any(fnmatch.fnmatchcase(name, glob) for glob in pattern.lower().split("|"))


class Action(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    """The module's name is the intent, the docstring its description, the fields its parameters."""

    effect: ClassVar[Literal["read", "staged", "external"]]

    @abstractmethod
    def run(self, context: Context) -> Outcome: ...

    @classmethod
    def roles(cls) -> dict[str, Role]:
        return {
            name: mark
            for name, parameter in cls.model_fields.items()
            for mark in parameter.metadata
            if isinstance(mark, Role)
        }


class Call(BaseModel):
    """An external step, as the user is asked about it."""

    intent: str
    summary: str
    tool: str = ""
    arguments: dict[str, Any]
    note: str
    is_trusted: bool = Field(default=False, exclude=True)


class ExternalAction(Action):
    """What it does is beyond the journal, so it has an approval of its own."""

    effect = "external"

    @abstractmethod
    def prepare(self, context: Context) -> Call:
        """Settles exactly what `run` will do, and does none of it."""
