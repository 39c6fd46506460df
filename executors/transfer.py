"""Where a move or a copy puts things."""

import posixpath

from executors.action import Action, Context, ExistingPath, FolderPath, NewName
from executors.errors import Refused
from executors.languages import lacks_extension
from executors.plan import IT, THEM
from executors.workspace import is_under


class Transfer(Action):
    path: ExistingPath = ""
    destination: NewName = ""
    folder: FolderPath = ""
    overwrite: bool = False

    def transfer(self, context: Context, *, keep_source: bool) -> list[str]:
        """Stages it, and returns the new paths."""
        if self.folder == IT and self.path in (IT, THEM):  # "make a folder and move it there"
            others = [path for path in context.memory.paths if path != context.memory.folder]
            context.memory.paths = others or context.paths_before
        stage, sources = context.stage, context.targets(self.path)
        arrived = []
        for source in sources:
            target = self._target(context, source, several=len(sources) > 1, copying=keep_source)
            if target == source:
                raise Refused(f"{source} is already there.", f"{source} 已经在那里了。")
            if is_under(target, source):
                raise Refused(
                    f"{source} cannot go inside itself.", f"{source} 不能放进它自己里面。"
                )
            if stage.exists(target) and (stage.is_folder(target) or stage.is_folder(source)):
                raise Refused(f"{target} already exists.", f"{target} 已经存在。")
            if stage.exists(target) and not self.overwrite:
                raise Refused(
                    f"{target} already exists. Choose another name, or tell me to overwrite it.",
                    f"{target} 已经存在。请换个名字，或者明确说覆盖它。",
                )
            stage.copy(source, target)
            if not keep_source:
                stage.delete(source)
            arrived.append(target)
        if len(sources) == 1:
            self.path, self.destination, self.folder = sources[0], arrived[0], ""
        return arrived

    def _target(self, context: Context, source: str, *, several: bool, copying: bool) -> str:
        stage = context.stage
        beside, name = posixpath.split(source)
        stem, extension = (name, "") if stage.is_folder(source) else posixpath.splitext(name)
        folder = context.folder(self.folder) if self.folder else beside
        asked = self.destination
        if asked:
            place = stage.confine(
                posixpath.join(folder if self.folder else "", asked), follow_link=False
            )
            if place != source and (several or asked.endswith("/") or stage.is_folder(place)):
                folder, asked = place, name
            elif not self.folder and ("/" in asked or asked == name):
                folder = ""
            if lacks_extension(asked) and asked != name:
                asked += extension
        elif copying and folder == beside:
            return stage.free_name(posixpath.join(beside, f"{stem}_copy{extension}"))
        target = stage.confine(posixpath.join(folder, asked or name), follow_link=False)
        if target == source and not copying:  # at most the case differs
            return posixpath.join(beside, posixpath.basename(asked or name))
        return target
