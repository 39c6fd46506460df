from executors.action import Context, Outcome
from executors.transfer import Transfer


class CopyFile(Transfer):
    """Copy `path` under the name `destination`, or into `folder`. `path` may be a glob."""

    effect = "staged"

    def run(self, context: Context) -> Outcome:
        return Outcome(paths=self.transfer(context, keep_source=True))
