import re
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import PrivateAttr

from executors.action import Call, Context, ExistingFile, ExternalAction, Outcome
from executors.code_writing import definitions
from executors.errors import Phrase, Refused, StepFailed
from executors.running import programs, sandbox
from executors.running.watchdog import Ended, run_boxed
from executors.scratch import Scratch

_SANDBOXED = Phrase(
    "It runs in a sandbox, on a copy of the workspace, without a network. "
    "Files that it changes come back for approval.",
    "它在沙箱里运行，用的是工作区的副本，不能联网。它改动的文件会交给你确认。",
)
_ESCAPE_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_KEPT_OF_A_FAILURE = 1200
_MOST_SUSPECTS = 200


class RunCode(ExternalAction):
    """Run the program at `path`, with `arguments`, or the project's `tests`."""

    path: ExistingFile = ""
    tests: bool = False
    arguments: str = ""
    _program: programs.Program = PrivateAttr()

    def prepare(self, context: Context) -> Call:
        sandbox.check_available()
        if self.path or not self.tests:
            self.path = context.target(self.path)
            if context.stage.is_private(self.path):
                raise Refused(
                    f"{self.path} is hidden or ignored, so the sandbox does not get it.",
                    f"{self.path} 是隐藏或被忽略的文件，不在运行用的副本里。",
                )
            file = context.read(self.path)
        if self.tests or programs.is_python_test(self.path):
            self._program = programs.for_tests(context.stage, self.path)
        else:
            self._program = programs.for_file(context.stage, file, self.arguments)
        what, language = self._name, context.language
        return Call(
            intent="run_code",
            summary=Phrase(f"run {what.en}", f"运行 {what.zh}").spoken_in(language),
            arguments={"command": self._program.shown},
            note=_SANDBOXED.spoken_in(language),
        )

    def run(self, context: Context) -> Outcome:
        workspace, name = context.stage.workspace, self._name
        with tempfile.TemporaryDirectory(prefix="sayso-run-", ignore_cleanup_errors=True) as folder:
            scratch, packages = Scratch(Path(folder)), programs.packages_in(workspace.root)
            scratch.fill(workspace, packages)
            (temporary := Path(folder, "tmp")).mkdir()
            box = sandbox.Box(
                workspace.root, scratch.files, temporary, packages, self._program.readable
            )
            ended = run_boxed(self._program.command, box, context.show)
            output = _ESCAPE_CODE.sub("", ended.output).replace(f"{workspace.root}/", "")
            if ended.exit_code or ended.passed_limit:
                raise self._failure(context, ended._replace(output=output))
            scratch.stage_changes(context.stage)
        context.memory.failure = ""
        reply = Phrase(f"Ran {name.en}.", f"已运行 {name.zh}。")
        if not output.strip():
            reply = Phrase(
                f"Ran {name.en}, which printed nothing.", f"已运行 {name.zh}，没有输出。"
            )
        if lost := ", ".join(scratch.left_out[:3]):
            note = Phrase(
                f" Hidden or ignored, and so not kept: {lost}.", f"隐藏或被忽略的 {lost} 不会保留。"
            )
            reply = Phrase(reply.en + note.en, reply.zh + note.zh)
        return Outcome(reply, output, output_name="output.txt", paths=[self.path] * bool(self.path))

    @property
    def _name(self) -> Phrase:
        return Phrase(self.path or "the tests", self.path or "测试")

    def _failure(self, context: Context, ended: Ended) -> StepFailed:
        """Leaves what "fix it" needs."""
        name, output = self._name, ended.output
        if limit := ended.passed_limit:
            said = Phrase(f"I stopped {name.en}: {limit.en}.", f"已停止 {name.zh}：{limit.zh}。")
        else:
            last = output.strip().rpartition("\n")[2].strip("= ")[:200]
            said = Phrase(
                f"Running {name.en} failed with exit code {ended.exit_code}. {last}".strip(),
                f"运行 {name.zh} 失败，退出码 {ended.exit_code}。{last}",
            )
        context.memory.failure = said.en if limit else output[-_KEPT_OF_A_FAILURE:]
        context.memory.paths = [it for it in [_culprit(context, output) or self.path] if it]
        return StepFailed(said, output)


def _culprit(context: Context, output: str) -> str:
    """The last file in the trace that is no test, or else one that defines a name in it."""
    files = [path for path, is_folder in context.stage.visible().items() if not is_folder]
    code = dict.fromkeys(path for path in files if not programs.is_python_test(path))
    named = [
        it.removeprefix("./") for it in re.findall(r"([\w./-]+)(?:\", line |:)\d", output[-5000:])
    ]
    if traced := [path for path in named if path in code]:
        return str(traced[-1])
    called = set(re.findall(r"(\w+)\(", output[-5000:]))
    for path in [path for path in code if path.endswith(".py")][:_MOST_SUSPECTS]:
        with suppress(Refused):
            if called & set(definitions(context.stage.read_text(path).text)):
                return path
    return ""
