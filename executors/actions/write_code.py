import posixpath
import re

from pydantic import field_validator

import prompts
from executors import languages
from executors.action import Action, Context, FolderPath, NewName, Outcome
from executors.actions.append_text import AppendText
from executors.code_writing import definitions, write_checked
from executors.content import telling_words
from executors.errors import NeedsInput
from executors.languages import Language
from executors.text_files import TextFile
from executors.text_model import Prompt, fitted

_CODE_WORDS = re.compile(r"(?i)function|class|script|code|program|query|函数|代码|脚本|程序")
# "In Rust", or "an SQL query" as the thing to write, but not "a parser for an HTML page".
_NAMES_A_LANGUAGE = re.compile(
    r"\bin ([\w+#]+)\W*$|^(?:(?!for|that|to|which)\w+ ){0,3}?([\w+#]+) "
    r"(?:page|query|script|function|program|class|stylesheet)\b",
    re.ASCII,
)
_STYLE = "code style: I prefer tabs, spaces, quotes, comments, docstrings, type hints"


class WriteCode(Action):
    """Write new code for a `task` and save it, with `append` at the end of an existing file."""

    effect = "staged"
    task: str = ""
    language: str = ""
    path: NewName = ""
    folder: FolderPath = ""
    overwrite: bool = False
    append: bool = False

    @field_validator("language")
    @classmethod
    def _proper_name(cls, words: str) -> str:
        return language.name if (language := languages.named(words)) else words

    def run(self, context: Context) -> Outcome:
        if not self.task:
            raise NeedsInput("What should the code do?", "这段代码要做什么？", "task")
        if self.append:
            self.path = context.target(self.path)
            is_prose = self.path.endswith((".txt", ".md"))
            if is_prose and not (self.language or _CODE_WORDS.search(self.task)):
                return AppendText(path=self.path, content=self.task).run(context)
        # A path that will be refused should not cost the wait for the code first.
        place = context.stage.confine(
            posixpath.join(context.folder(self.folder), self.path or "code")
        )
        context.stage.workspace.check_writable(place)
        language = self._language()
        self.language = language.name
        request = f"Language: {language.name}\nWrite: {self.task}"
        request += context.known_of_user(f"{language.name} {_STYLE}")
        prompt = Prompt.single(
            prompts.load("code.txt"), request, 3000 if context.model.capable else 900
        )
        prompt = fitted(context.model, prompt)
        code = write_checked(context, prompt, lambda code: languages.syntax_error(code, language))
        if self.append and context.stage.exists(self.path):
            file = context.read(self.path)
            code_with_gap = "\n\n" * bool(file.text.strip()) + code
            context.stage.write(self.path, file.encode(file.with_inserted(code_with_gap)))
        else:
            name = self._file_name(code, language)
            self.path, self.folder = (
                context.new_file(name, self.folder, overwrite=self.overwrite),
                "",
            )
            context.stage.write(self.path, TextFile(self.path, "").encode(code))
        name = posixpath.basename(self.path)
        return Outcome(output=code, syntax=language.tag, output_name=name, paths=[self.path])

    def _language(self) -> Language:
        """The file's extension decides, then the named language, then one named in the task."""
        if known := languages.of_file(self.path) or languages.named(self.language):
            return known
        if (name := posixpath.basename(self.path)) in languages.BARE_NAMES:
            return Language(name, ("txt",))
        if self.language:
            return Language(self.language, (posixpath.splitext(self.path)[1][1:] or "txt",))
        task = re.sub(r"(?i)\bweb ?page|网页", "HTML page", self.task)
        found = (languages.named(it[1] or it[2]) for it in _NAMES_A_LANGUAGE.finditer(task))
        return next(filter(None, found), languages.PYTHON)

    def _file_name(self, code: str, language: Language) -> str:
        if not languages.lacks_extension(self.path):
            return self.path
        words, defined = telling_words(self.task), definitions(code)
        # Java insists on the class's name, and a long or Chinese task makes a poor one.
        if defined and (
            language.name == "Java" or not 0 < len(words) <= 2 or not self.task.isascii()
        ):
            words = [defined[0]] if defined[0] != "main" else words
        folder, stem = posixpath.split(self.path)
        stem = stem or "_".join(words[:3]) or "code"
        return posixpath.join(folder, f"{stem}.{language.extensions[0]}")
