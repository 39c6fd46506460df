"""Works out the command that runs a file or the tests, and what it must be able to read."""

import ast
import os
import posixpath
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from executors.errors import NeedsInput, Refused
from executors.stage import Stage
from executors.text_files import TextFile

_COMPILED = '{} "$0" -o "$TMPDIR/program" -lm && exec "$TMPDIR/program" "$@"'
_RUNNERS = {"js": "node", "mjs": "node", "cjs": "node", "sh": "bash", "rb": "ruby", "pl": "perl"}
_COMPILERS = {"c": "cc", "cpp": "c++"}
_ENVIRONMENTS = (".venv", "venv")
_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")
_READS_ARGUMENTS = re.compile(r"\b(?:argv|argparse|click|typer)\b")
_DEFINITIONS = (
    ast.FunctionDef,
    ast.ClassDef,
    ast.Import,
    ast.ImportFrom,
    ast.Assign,
    ast.AnnAssign,
)
_CALLER = """import inspect, os, runpy, sys
path, name, arguments = sys.argv[1:]
sys.path.insert(0, os.path.dirname(path))
result = runpy.run_path(path)[name](*eval(arguments))
if result is not None:
    print(list(result) if inspect.isgenerator(result) else result)"""


@dataclass(frozen=True)
class Program:
    shown: str
    command: list[str]
    readable: list[Path] = field(default_factory=list)
    """The interpreter and its packages."""


def packages_in(root: Path) -> list[str]:
    """The folders at the workspace's top that are lent read-only instead of being copied."""
    environments = [name for name in _ENVIRONMENTS if (root / name / "pyvenv.cfg").is_file()]
    found = [*environments, *["node_modules"] * (root / "node_modules").is_dir()]
    return [name for name in found if not (root / name).is_symlink()]


def is_python_test(path: str) -> bool:
    return bool(_PYTHON_TEST.search(path))


def for_tests(stage: Stage, path: str) -> Program:
    paths = [path] if path else stage.visible()
    if any(map(is_python_test, paths)) or path.endswith(".py"):
        options = ["-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
        return _python(stage, f"pytest {path}".strip(), *options, *[f"./{path}"] * bool(path))
    if "package.json" in paths:
        stage.read_text("package.json")  # binds the approval to its test script
        return _installed("npm", "npm test", "test")
    raise Refused(
        "I find no tests: no test_*.py file, and no package.json.",
        "没有找到测试：既没有 test_*.py，也没有 package.json。",
    )


def for_file(stage: Stage, file: TextFile, words: str) -> Program:
    path, extension = file.path, posixpath.splitext(file.path)[1][1:].lower()
    arguments = _split(words)
    if extension == "py":
        if function := _function_to_call(file.text, has_arguments=bool(arguments)):
            return _call(stage, path, function, words)
        return _python(stage, shlex.join(["python", path, *arguments]), f"./{path}", *arguments)
    if runner := _RUNNERS.get(extension):
        return _installed(runner, shlex.join([runner, path, *arguments]), f"./{path}", *arguments)
    if compiler := _COMPILERS.get(extension):
        found = _installed(compiler, "")
        script = _COMPILED.format(shlex.quote(found.command[0]))
        shown = f"{compiler} {path}, then {shlex.join(['./program', *arguments])}"
        return Program(shown, ["/bin/sh", "-c", script, f"./{path}", *arguments], found.readable)
    kinds = ", ".join(["py", *_RUNNERS, *_COMPILERS])
    raise Refused(
        f"I can't run {path}. I run these kinds: {kinds}.",
        f"无法运行 {path}。能运行的类型有：{kinds}。",
    )


def _split(words: str) -> list[str]:
    words = re.sub(r"\s+and\s+|(?<=\d)\s*和\s*|[,，]\s+", " ", words.strip().rstrip(".。"))
    try:
        return shlex.split(words)
    except ValueError:  # an apostrophe in plain speech
        return words.split()


def _function_to_call(code: str, *, has_arguments: bool) -> ast.FunctionDef | None:
    """A file of functions alone would print nothing. The one that no other calls is meant."""
    try:
        body = ast.parse(code).body[bool(re.match(r"\s*[\"']", code)) :]
    except SyntaxError, ValueError, RecursionError:
        return None
    acts = any(not isinstance(node, _DEFINITIONS) for node in body)
    if acts and (not has_arguments or _READS_ARGUMENTS.search(code)):
        return None
    functions = [node for node in body if isinstance(node, ast.FunctionDef) and node.name[0] != "_"]
    used = {
        it.id
        for own in functions
        for it in ast.walk(own)
        if isinstance(it, ast.Name) and it.id != own.name
    }
    return next((own for own in reversed(functions) if own.name not in used), None)


def _call(stage: Stage, path: str, function: ast.FunctionDef, words: str) -> Program:
    parameters = [it.arg for it in (*function.args.posonlyargs, *function.args.args)]
    needed = parameters[: len(parameters) - len(function.args.defaults)]
    values = [_value(word) for word in _split(words)]
    if len(values) < len(needed):
        signature = f"{function.name}({', '.join(needed)})"
        raise NeedsInput(
            f"What shall I call {signature} with?", f"用什么参数调用 {signature}？", "arguments"
        )
    if len(parameters) == 1 < len(values):
        is_text = any(isinstance(value, str) for value in values)
        values = [_value(words.strip().rstrip(".。")) if is_text else values]
    shown = f"{function.name}({', '.join(map(repr, values))}) in {path}"
    return _python(stage, shown, "-c", _CALLER, path, function.name, repr(values))


def _value(word: str) -> object:
    try:
        return ast.literal_eval(word)
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        return word


def _python(stage: Stage, shown: str, *arguments: str) -> Program:
    """The project's own environment, or else Sayso's."""
    root = stage.workspace.root
    own = [root / name for name in packages_in(root) if name in _ENVIRONMENTS]
    python = own[0] / "bin" / "python" if own else Path(sys.executable)
    readable = (
        [] if own else [Path(sys.prefix, part) for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    )
    # A link in the workspace must not be able to lend out just any folder.
    installs = (it for it in _installations(python) if any(it.glob("lib*/python3*/os.py")))
    readable += [it / part for it in installs for part in ("bin", "lib", "lib64")]
    return Program(shown, [str(python), *arguments], readable)


def _installed(name: str, shown: str, *arguments: str) -> Program:
    if not (found := shutil.which(name)):
        raise Refused(
            f"That needs {name}, which is not installed.", f"这需要 {name}，但它没有安装。"
        )
    installs = (it for it in _installations(Path(found)) if it != Path.home())
    return Program(
        shown, [found, *arguments], [it / part for it in installs for part in ("bin", "lib")]
    )


def _installations(program: Path) -> Iterator[Path]:
    """The folder above `bin`, for each link on the way to the program."""
    for _ in range(10):
        yield program.parent.parent
        yield program.parent.resolve().parent
        if not program.is_symlink():
            return
        program = Path(os.path.normpath(program.parent / os.readlink(program)))
