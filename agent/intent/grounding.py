"""Turns the names in a plan, as they were said, into paths of the workspace."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from agent.intent.catalogue import Catalogue, catalogues_of
from agent.intent.finder import Found, Meanings, find_in
from agent.intent.misheard import as_written_in
from agent.intent.reading import UNSAID
from agent.intent.script import plain
from agent.intent.spoken_names import has_extension, is_literal, written
from agent.intent.vocabulary import with_digits
from executors import languages
from executors.action import Role
from executors.actions import registry
from executors.errors import NeedsInput, Refused
from executors.fingerprint import FOLDER, inspect
from executors.matching import lines_with
from executors.plan import IT, THEM, Step
from executors.stage import Stage
from executors.text_files import TextFile
from executors.workspace import Workspace, is_under, outside

MOST_OPTIONS = 5

_MAKES_A_FILE = re.compile(r"\b(?:create|new|save|write|generate|file (?:called|named))\b|[建存写]")
_A_DEFINITION = re.compile(r"(?:an?|another) (?:\w+ )?(?:function|class)\b")
_SPOKEN_NAME = re.compile(r"\b\w+ dot \w+\b", re.ASCII)
# Unless the workspace has a folder of that very name.
_THE_WORKSPACE = re.compile(r"(?:the_)?(?:workspace|current|here)|工作区|当前")
_ELSEWHERE = re.compile(
    r"(?:the_|my_)?(?:parent|home|desktop|\w_drive)|上一?[级层]|父|主|桌面|\w盘"
)


class Grounding:
    """Serves one plan, whose later steps may name what its earlier steps make."""

    def __init__(self, workspace: Workspace, meanings: Meanings | None, *, heard: bool) -> None:
        self.guessed = False
        """Whether some name was matched only by sound or sense."""
        self._workspace = workspace
        self._meanings = meanings
        self._heard = heard
        self._made: dict[str, bool] = {}

    def ground(self, steps: list[Step], request: str) -> None:
        """Works in place, so that a question leaves the settled names settled."""
        if len(steps) == 1 and request and self._is_about_existing_code(steps[0], request):
            change = {"path": steps[0].parameters["path"], "instruction": request}
            edit = Step(intent="edit_file", parameters=change)
            adds = _A_DEFINITION.match(plain(steps[0].parameters.get("task", "")))
            steps[0] = steps[0].having(append=True) if adds else edit
        for index, step in enumerate(steps):
            roles = registry()[step.intent].roles()
            if step.parameters.get("append"):
                roles |= {"path": Role.EXISTING_OR_NEW}
            try:
                for parameter, role in roles.items():
                    if (words := step.parameters.get(parameter, "")) not in ("", ".", IT, THEM):
                        path = self._path(words, role, parameter, step)
                        steps[index] = step = step.having(**{parameter: path})
                if step.parameters.get("new") == UNSAID:
                    raise NeedsInput("Replace it with what?", "换成什么？", "new")
            except NeedsInput as question:
                question.step = index
                raise
            step = self._with_words_as_written(self._sort_out_destination(step))
            steps[index] = step = _as_edit_of_code(self._with_arguments_as_written(step))
            self._note_what_it_makes(step, roles)

    def _is_about_existing_code(self, step: Step, request: str) -> bool:
        """Code "in utils.py" reads the same for a new file and an old one; the workspace knows."""
        path = step.parameters.get("path", "")
        if step.intent != "write_code" or step.parameters.keys() & {
            "append",
            "overwrite",
            "folder",
        }:
            return False
        asks_for_new = step.parameters.get("language") or _MAKES_A_FILE.search(plain(request))
        return not asks_for_new and self._is_folder(written(path, heard=self._heard)) is False

    def _path(self, words: str, role: Role, parameter: str, step: Step) -> str:
        name = written(words, heard=self._heard)
        self._workspace.confine(name.replace("*", "_").replace("|", "_"), follow_link=False)
        folder, base = posixpath.split(name.rstrip("/") or name)
        makes = role in (Role.NEW_FILE, Role.NEW_NAME)
        if role is Role.NEW_FILE and languages.lacks_extension(base):
            name += ".md" if base.lower() == "readme" else ".txt" * (not name.endswith("/"))
        if makes:
            return name
        for literal in words, name:
            if (is_folder := self._is_folder(literal)) is not None and (
                is_folder if role is Role.FOLDER else role is Role.EXISTING or not is_folder
            ):
                return literal
        if role is Role.FOLDER and _THE_WORKSPACE.fullmatch(plain(name)):
            return "."
        if role is Role.FOLDER and _ELSEWHERE.fullmatch(plain(name)):
            raise outside(words)
        if folder:
            folder = self._path(folder, Role.FOLDER, parameter, step)
        if "*" in base:
            return posixpath.join(folder, base)
        candidates = list(self._candidates(role, folder, base))
        found = find_in(base, candidates, self._meanings if role is not Role.FOLDER else None)
        typed = not self._heard and is_literal(words) and has_extension(words)
        return self._choose(found, posixpath.join(folder, base), role, parameter, step, typed=typed)

    def _choose(
        self, found: Found, name: str, role: Role, parameter: str, step: Step, *, typed: bool
    ) -> str:
        changes = registry()[step.intent].effect != "read"
        may_be_new = changes and (
            role is Role.FOLDER or (role is Role.EXISTING_OR_NEW and has_extension(name))
        )
        # A typed name was not misheard, and nothing is deleted on a hunch about its meaning.
        doubtful = (
            found.how == "doubtful"
            or (found.how == "sound" and typed)
            or (found.how == "sense" and step.intent == "delete_file")
        )
        if may_be_new and (doubtful or not found.paths):
            return name
        if len(found.paths) == 1 and not doubtful:
            self.guessed |= found.how != "named"
            return found.paths[0]
        if found.paths:
            raise _which(parameter, name, found.paths)
        if role is Role.EXISTING_OR_NEW:
            raise NeedsInput(
                f"I can't find {name}. Which file?", f"找不到 {name}。是哪个文件？", parameter
            )
        return name

    def _is_folder(self, name: str) -> bool | None:
        """None when nothing has that name."""
        if name in self._made:
            return self._made[name]
        if len(name) > 255:
            return None
        found = inspect(self._workspace, self._workspace.confine(name, follow_link=False))
        if found and found.kind == "link":
            return (self._workspace.root / name).is_dir()
        return found and found == FOLDER

    def _candidates(self, role: Role, folder: str, base: str) -> Iterator[Catalogue]:
        files, folders = (
            role is not Role.FOLDER,
            role in (Role.FOLDER, Role.EXISTING) and "." not in base,
        )
        yield Catalogue(
            path
            for path, is_folder in self._made.items()
            if is_under(path, folder) and (folders if is_folder else files)
        )
        for visible in self._workspace.listings.visible():
            if visible.folder == folder or is_under(visible.folder, folder):
                own = catalogues_of(visible)
                if files and visible.files:
                    yield own.files
                if folders and visible.folders:
                    yield own.folders

    def _sort_out_destination(self, step: Step) -> Step:
        """Only the workspace can tell whether "move it to X" names a folder or a file."""
        folder, destination = (step.parameters.get(key, "") for key in ("folder", "destination"))
        transfers = "destination" in registry()[step.intent].model_fields
        names_a_file = folder != "." and has_extension(folder) and not self._is_folder(folder)
        if transfers and names_a_file and not destination:
            step = step.having(destination=folder)
            del step.parameters["folder"]
        return step

    def _with_words_as_written(self, step: Step) -> Step:
        """Words to be found in a file may have been misheard, just as its name may."""
        path = step.parameters.get("path", IT)
        wanted = step.parameters.keys() & {"old", "line_with", "after"}
        if not (self._heard and wanted) or path in (IT, THEM) or path in self._made:
            return step
        with suppress(Refused):
            file = Stage(self._workspace).read_text(self._workspace.confine(path))
            for parameter in wanted:
                words = step.parameters[parameter]
                if not _holds(file, words) and (meant := as_written_in(file.text, words)):
                    step, self.guessed = step.having(**{parameter: meant}), True
        return step

    def _with_arguments_as_written(self, step: Step) -> Step:
        if step.intent == "delegate_task" and (task := step.parameters.get("task")):
            return step.having(task=_SPOKEN_NAME.sub(lambda name: written(name[0]), task))
        if words := step.parameters.get("arguments"):
            return step.having(arguments=with_digits(words))
        return step

    def _note_what_it_makes(self, step: Step, roles: dict[str, Role]) -> None:
        folder = step.parameters.get("folder", "")
        for parameter, role in roles.items():
            name = step.parameters.get(parameter)
            if name and role in (Role.NEW_FILE, Role.NEW_NAME) and folder != IT:
                self._made[posixpath.normpath(posixpath.join(folder, name))] = (
                    step.intent == "create_folder"
                )


def _holds(file: TextFile, words: str) -> bool:
    with suppress(Refused):
        return bool(lines_with(file, words))
    return False


def _as_edit_of_code(step: Step) -> Step:
    """Prose that a model writes would break a program, so it must be worked in instead."""
    path, about = (step.parameters.get(key, "") for key in ("path", "about"))
    if step.intent == "append_text" and about and languages.of_file(path):
        return Step(intent="edit_file", parameters={"path": path, "instruction": f"Add {about}"})
    return step


def _which(parameter: str, name: str, paths: Sequence[str]) -> NeedsInput:
    options = sorted(set(paths), key=lambda path: (path.count("/"), path))[:MOST_OPTIONS]
    if len(options) == 1:
        en, zh = (
            f"There is no {name}. Did you mean {options[0]}?",
            f"没有 {name}。是指 {options[0]} 吗？",
        )
    else:
        en = f"Which one: {', '.join(options[:-1])} or {options[-1]}?"
        zh = f"是哪一个：{'、'.join(options[:-1])} 还是 {options[-1]}？"
    return NeedsInput(en, zh, parameter, options)
