import posixpath

from executors.action import Action, Context, FolderPath, NewName, Outcome
from executors.errors import NeedsInput, Phrase, Refused


class CreateFolder(Action):
    """Make a folder, inside `folder` if one is named."""

    effect = "staged"
    path: NewName = ""
    folder: FolderPath = ""

    def run(self, context: Context) -> Outcome:
        if not self.path:
            raise NeedsInput("What should the folder be called?", "文件夹叫什么名字？", "path")
        path = context.stage.confine(posixpath.join(context.folder(self.folder), self.path))
        self.path, self.folder = path, ""
        if context.stage.is_folder(path):
            reply = Phrase(f"The folder {path} already exists.", f"文件夹 {path} 已经存在。")
            return Outcome(reply, paths=[path])
        if context.stage.exists(path):
            raise Refused(f"{path} already exists as a file.", f"已经有一个叫 {path} 的文件。")
        context.stage.make_folder(path)
        return Outcome(paths=[path])
