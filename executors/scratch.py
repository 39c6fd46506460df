"""A copy of the workspace for other programs to work in, and what they changed there."""

import json
import os
import shutil
import stat
from collections.abc import Collection, Iterator
from pathlib import Path

from executors.errors import Refused
from executors.fingerprint import stamp_of
from executors.stage import Stage, Written
from executors.workspace import Workspace, is_under

MOST_FILES = 50_000
MOST_BYTES = 2_000_000_000
MOST_RETURNED_BYTES = 100_000_000
_BY_PRODUCTS = {"__pycache__", "node_modules"}


class Scratch:
    """Hidden and ignored files, and links, go neither in nor out."""

    def __init__(self, folder: Path) -> None:
        self.files = folder / "files"
        self.left_out: list[str] = []
        """What was made here under a hidden or ignored name."""
        self._manifest = folder / "copied.json"

    def fill(self, workspace: Workspace, without: Collection[str] = ()) -> None:
        def is_wanted(path: str) -> bool:
            return not any(path == it or is_under(path, it) for it in without)

        visible = workspace.listings.visible()
        folders = [path for it in visible for path in it.folders if is_wanted(path)]
        paths = (path for it in visible for path in it.files if is_wanted(path))
        stamps = {path: stamp for path in paths if (stamp := stamp_of(workspace.root / path))}
        size = sum(os.path.getsize(workspace.root / path) for path in stamps)
        if len(stamps) > MOST_FILES or size > MOST_BYTES:
            limit = f"{MOST_FILES:,} files or {MOST_BYTES // 10**9} GB"
            raise Refused(
                f"The workspace is over {limit}, too much to copy. Leave some out in .saysoignore.",
                f"工作区超过了 {limit}，无法复制。请在 .saysoignore 里排除一些文件。",
            )
        for folder in "", *folders:
            (self.files / folder).mkdir(parents=True)
        for path in stamps:
            shutil.copy2(workspace.root / path, self.files / path)
        copied = {path: [stamp, stamp_of(self.files / path)] for path, stamp in stamps.items()}
        self._manifest.write_text(
            json.dumps({"files": copied, "folders": folders, "without": list(without)})
        )

    def stage_changes(self, stage: Stage) -> None:
        """Refuses if the user has meanwhile changed a file that was changed here too."""
        manifest, root = json.loads(self._manifest.read_bytes()), stage.workspace.root
        copied: dict[str, list[str]] = manifest["files"]
        found = dict(self._walk("", stage, {*manifest["without"]}))
        changed = [
            it for it, stamp in found.items() if stamp and stamp != copied.get(it, ["", ""])[1]
        ]
        if sum(os.path.getsize(self.files / path) for path in changed) > MOST_RETURNED_BYTES:
            raise Refused(
                f"Its changes come to over {MOST_RETURNED_BYTES // 10**6} MB, so none is kept."
            )
        gone = [path for path in copied if not found.get(path) and not stage.is_private(path)]
        for path in *gone, *changed:
            # A link of the user's under that name would lead the write somewhere else.
            is_as_it_was = stamp_of(root / path) == copied.get(path, [""])[0]
            if not is_as_it_was or stage.confine(path).lower() != path.lower():
                raise Refused(
                    f"{path} was changed in the workspace meanwhile, so I won't overwrite it.",
                    f"{path} 在这期间被改动过，我不会覆盖它。",
                )
        self._check_none_vanishes(gone)
        for path in gone:
            stage.delete(path)
        for folder in reversed(manifest["folders"]):
            if found.get(folder) != "" and stage.tree(folder) == [folder]:
                stage.delete(folder)
        for folder in found.keys() - manifest["folders"]:
            if not found[folder] and not stage.exists(real := stage.confine(folder)):
                stage.make_folder(real)
        for path in changed:
            self._stage_file(path, stage)

    def _check_none_vanishes(self, gone: list[str]) -> None:
        """A move to a place that is left out would come back as a plain deletion."""
        places = [it for it in self.left_out if not it.endswith(("_cache", ".git"))]
        if gone and places:
            raise Refused(
                f"It removed {gone[0]} and wrote to {places[0]}, which is hidden or ignored. "
                "That may be a move, so I keep none of its changes.",
                f"它删掉了 {gone[0]}，又写入了被忽略的 {places[0]}。这可能是移动，所以都不保留。",
            )

    def _stage_file(self, path: str, stage: Stage) -> None:
        file, real = self.files / path, stage.confine(path)
        data = file.read_bytes()
        if not (stage.exists(real) and (old := stage.workspace.root / real).is_file()):
            stage.write(real, data)
            stage.put(real, Written(data, stat.S_IMODE(file.stat().st_mode) & 0o755))
        elif old.read_bytes() != data:
            stage.write(real, data)

    def _walk(self, folder: str, stage: Stage, without: set[str]) -> Iterator[tuple[str, str]]:
        """Each file with its stamp, and each folder with none."""
        for entry in list(os.scandir(self.files / folder)):
            path = f"{folder}/{entry.name}".lstrip("/")
            is_folder = entry.is_dir(follow_symlinks=False)
            is_by_product = entry.name in _BY_PRODUCTS and not stage.exists(path)
            if path in without or is_by_product:
                continue
            if stage.workspace.listings.is_private(path, is_folder=is_folder):
                self.left_out.append(path)
                continue
            if is_folder:
                stage.confine(path)  # refuses one that is nested too deep
                yield path, ""
                yield from self._walk(path, stage, without)
            elif stamp := stamp_of(entry.path):
                yield path, stamp
