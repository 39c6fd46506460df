from executors.action import Action, Context, ExistingPath, Outcome


class DeleteFile(Action):
    """Delete a file, or a folder with all that is in it. `path` may be a glob."""

    effect = "staged"
    path: ExistingPath = ""

    def run(self, context: Context) -> Outcome:
        if self.path in ("*", "*.*", "./*"):
            context.stage.workspace.check_writable("")
        paths = context.targets(self.path)
        for path in paths:
            context.stage.delete(path)
        if len(paths) == 1:
            self.path = paths[0]
        return Outcome(paths=paths)
