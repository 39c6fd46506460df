from typing import Annotated

from executors.action import Context, Outcome, Role
from executors.content import WritesContent
from executors.errors import NeedsInput
from executors.matching import lines_with
from executors.text_files import TextFile


class AppendText(WritesContent):
    """Add dictated `content`, prose `about` something, or the output `from_previous` step to a
    file: at its end, `at_top`, or `after` the line with some words."""

    effect = "staged"
    path: Annotated[str, Role.EXISTING_OR_NEW] = ""
    at_top: bool = False
    after: str = ""

    def run(self, context: Context) -> Outcome:
        stage = context.stage
        self.path = context.target(self.path)
        is_at_end = not (self.after or self.at_top)
        if self.content and is_at_end and stage.extend(self.path, self.content):
            return Outcome(paths=[self.path])
        file = context.read(self.path) if stage.exists(self.path) else TextFile(self.path, "")
        if not (text := self.text(context)):
            raise NeedsInput("What should I add?", "要添加什么内容？", "content")
        line = None
        if self.after:
            line = lines_with(file, self.after)[0] + 1
        elif self.at_top:
            line = int(file.text.startswith("#!"))
        stage.write(self.path, file.encode(file.with_inserted(text, line)))
        return Outcome(output=text if self.about else "", paths=[self.path])
