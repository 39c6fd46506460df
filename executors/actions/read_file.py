import posixpath

from executors.action import Action, Context, ExistingPath, Outcome
from executors.actions.list_files import ListFiles
from executors.errors import Phrase
from executors.languages import syntax_of
from executors.text_files import plain_newlines


class ReadFile(Action):
    """Show what a file says."""

    effect = "read"
    path: ExistingPath = ""

    def run(self, context: Context) -> Outcome:
        self.path = path = context.target(self.path)
        if context.stage.is_folder(path):
            return ListFiles(folder=path).run(context)
        text = plain_newlines(context.read(path).text)
        reply = Phrase(f"Here is {path}.", f"这是 {path} 的内容。")
        if not text.strip():
            reply = Phrase(f"{path} is empty.", f"{path} 是空的。")
        return Outcome(reply, text, syntax_of(path), posixpath.basename(path), [path])
