from executors.action import Context, Outcome
from executors.errors import NeedsInput
from executors.transfer import Transfer


class MoveFile(Transfer):
    """Rename `path` to `destination`, or move it into `folder`. `path` may be a glob."""

    effect = "staged"

    def run(self, context: Context) -> Outcome:
        if self.path and not (self.destination or self.folder):
            raise NeedsInput(
                "To which name or folder?", "改成什么名字，或者移到哪里？", "destination"
            )
        return Outcome(paths=self.transfer(context, keep_source=False))
