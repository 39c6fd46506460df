import re

from executors.action import Action, Context, ExistingFile, Outcome
from executors.content import require_chinese
from executors.errors import NeedsInput, Phrase, Refused
from executors.languages import of_file, syntax_of
from executors.matching import lines_with, pattern_for
from executors.rewriting import ASKS_TO_FIX, rewrite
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
        file = context.read(self.path)
        if self.line or self.line_with:
            text = self._with_lines_changed(file)
        elif self.old:
            text = self._with_words_changed(file, pattern_for(file, self.old))
        elif self.clear:
            text = self.new and file.own_newlines(f"{self.new}\n")
        elif self.instruction:
            if not of_file(self.path):
                require_chinese(context, file.text)
            has_failed = self.path in context.paths_before and ASKS_TO_FIX.search(self.instruction)
            text = rewrite(
                context, file, self.instruction, context.memory.failure if has_failed else ""
            )
        else:
            raise NeedsInput("What should I change?", "要怎么改？", "instruction")
        if text == file.text:
            reply = Phrase(f"{self.path} is already like that.", f"{self.path} 已经是这样了。")
            return Outcome(reply, paths=[self.path])
        context.stage.write(self.path, file.encode(text))
        return Outcome(syntax=syntax_of(self.path), paths=[self.path])

    def _with_words_changed(self, file: TextFile, pattern: re.Pattern[str]) -> str:
        if self.new or "\n" in self.old:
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
        lines, numbers = file.lines, self._line_numbers(file)
        if self.old:
            where = f"{self.path}:{numbers[0] + 1}"
            pattern = pattern_for(TextFile(where, "".join(lines[n] for n in numbers)), self.old)
        for number in numbers:
            line = lines[number]
            if self.old:
                lines[number] = self._with_words_changed(TextFile(self.path, line), pattern)
            else:
                indent = line[: len(line) - len(line.lstrip(" \t"))]
                ending = line[len(line.rstrip("\r\n")) :]
                new = file.own_newlines(self.new)
                lines[number] = new and indent * (not new[0].isspace()) + new + ending
        return "".join(lines)

    def _line_numbers(self, file: TextFile) -> list[int]:
        if not self.line:
            return lines_with(file, self.line_with)
        # From the end, people count only the lines that have something on them.
        counted = [n for n, line in enumerate(file.lines) if self.line > 0 or line.strip()]
        if abs(self.line) > (total := len(counted)):
            raise Refused(
                f"{self.path} has only {total} line{'s' * (total != 1)}.",
                f"{self.path} 只有 {total} 行。",
            )
        return [counted[self.line - (self.line > 0)]]
