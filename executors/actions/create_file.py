from executors.action import Context, FolderPath, NewFile, Outcome
from executors.content import WritesContent, telling_words
from executors.errors import NeedsInput
from executors.languages import syntax_of
from executors.text_files import TextFile


class CreateFile(WritesContent):
    """Make a file: empty, with dictated `content`, with prose to write `about` something, or
    with the output `from_previous` step or turn."""

    effect = "staged"
    path: NewFile = ""
    folder: FolderPath = ""
    overwrite: bool = False

    def run(self, context: Context) -> Outcome:
        text = self.text(context)
        name = self.path or self._inferred_name(context, text)
        self.path, self.folder = context.new_file(name, self.folder, overwrite=self.overwrite), ""
        file = TextFile(self.path, "")
        context.stage.write(self.path, file.encode(file.with_inserted(text) if text else ""))
        output = text if self.about else ""
        return Outcome(output=output, syntax=syntax_of(self.path), paths=[self.path])

    def _inferred_name(self, context: Context, text: str) -> str:
        if self.from_previous and context.memory.output_name:
            return context.memory.output_name
        if not (words := telling_words(self.about or text)):
            raise NeedsInput("What should the file be called?", "文件叫什么名字？", "path")
        return f"{'_'.join(words[:3])}.txt"
