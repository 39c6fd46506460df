import re

from executors.action import Action, Context, ExistingFile, Outcome
from executors.content import require_chinese
from executors.errors import NeedsInput, Phrase, Refused
from executors.languages import of_file, syntax_of
from executors.matching import lines_with, pattern_for
from executors.rewriting import rewrite
from executors.text_files import TextFile

_ONLY_LIST_MARKS = re.compile(r"\s*(?:[-*•]|\d+[.)、])?\s*(?:\[.\])?[\s.,;。，]*")


class EditFile(Action):
    """Change a file. Replace `old` words, the `line` with that number (-1 is the last) or the
    lines holding `line_with` by `new`, or remove them; `clear` it; or follow an `instruction`."""

    effect = "staged"
    path: ExistingFile = ""
    old: str = ""
    line: int = 0
    line_with: str = ""
    new: str = ""
    clear: bool = False
    instruction: str = ""

    def run(self, context: Context) -> Outcome:
        self.path = context.target(self.path)
        file = context.stage.read_text(self.path)
        if self.line or self.line_with:
            text = self._with_lines_changed(file)
        elif self.old:
            text = self._with_words_changed(file)
        elif self.clear:
            text = self.new and file.own_newlines(f"{self.new}\n")
        elif self.instruction:
            if not of_file(self.path):
                require_chinese(context, file.text)
            text = rewrite(context, file, self.instruction)
        else:
            raise NeedsInput("What should I change?", "要怎么改？", "instruction")
        if text == file.text:
            reply = Phrase(f"{self.path} is already like that.", f"{self.path} 已经是这样了。")
            return Outcome(reply, paths=[self.path])
        context.stage.write(self.path, file.encode(text))
        return Outcome(syntax=syntax_of(self.path), paths=[self.path])

    def _with_words_changed(self, file: TextFile) -> str:
        pattern = pattern_for(file, self.old)
        if self.new:
            return pattern.sub(
                lambda found: file.own_newlines(self._cased_like(found[0])), file.text
            )
        # The separator on one side goes too, so that no gap or stray comma is left.
        words = pattern.pattern
        removal = re.compile(f"{words}[,，、] ?|(?:[,，、] ?|(?<=\\S) ){words}|{words} ?")
        changed = (removal.subn("", line) for line in file.lines)
        return "".join(line for line, n in changed if not (n and _ONLY_LIST_MARKS.fullmatch(line)))

    def _cased_like(self, found: str) -> str:
        """Speech carries no case, so a capital in the file outlives the replacement."""
        if self.old.islower() and self.new.islower() and found[0].isupper() and not found.isupper():
            return self.new[0].upper() + self.new[1:]
        return self.new

    def _with_lines_changed(self, file: TextFile) -> str:
        lines = file.lines
        if abs(self.line) > len(lines):
            raise Refused(
                f"{self.path} has only {len(lines)} lines.", f"{self.path} 只有 {len(lines)} 行。"
            )
        if self.line < 0:  # people count from the last line that has something on it
            filled = [number for number, line in enumerate(lines) if line.strip()]
            numbers = filled[self.line :][:1]
        else:
            numbers = [self.line - 1] if self.line else lines_with(file, self.line_with)
        for number in numbers:
            line = lines[number]
            if self.old:
                lines[number] = self._with_words_changed(TextFile(self.path, line))
            else:
                indent, ending = (
                    line[: len(line) - len(line.lstrip(" \t"))],
                    line[len(line.rstrip("\r\n")) :],
                )
                lines[number] = self.new and indent + file.own_newlines(self.new) + ending
        return "".join(lines)
