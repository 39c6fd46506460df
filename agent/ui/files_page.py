"""The workspace, one folder or one search at a time, and a page of it at a time."""

import math
import posixpath
from itertools import islice
from pathlib import Path

import streamlit as st

from agent.ui.text import counted, label, show, show_code, show_problem, tag
from executors.actions.list_files import readable_size
from executors.errors import Refused
from executors.languages import syntax_of
from executors.text_files import decode
from executors.workspace import Workspace, parents

PAGE_ENTRIES = 14
MOST_FOUND = 1000
_MOST_PREVIEW_BYTES = 200_000
_MOST_DOWNLOAD_BYTES = 200_000_000


def files_page(workspace: Workspace) -> None:
    visible = workspace.listings.visible()
    query = st.text_input(
        "Find a file",
        key="file_query",
        type="search",
        live=True,
        placeholder="Find a file by name",
        label_visibility="collapsed",
    )
    total = counted(sum(len(entries.files) for entries in visible), "file")
    show("note", f"{total} in ", tag("span", "path", str(workspace.root)))
    folder = st.session_state.get("folder", "")
    if not (workspace.root / folder).is_dir():
        folder = ""
    folders: list[str] = []
    if wanted := query.strip().lower():
        found = (path for entries in visible for path in entries.files if wanted in path.lower())
        files = list(islice(found, MOST_FOUND))
    else:
        here = (
            (entries.folders, entries.files)
            for entries in visible
            for first in entries.folders[:1] or entries.files[:1]
            if posixpath.dirname(first) == folder
        )
        folders, files = next(here, ([], []))
    left, right = st.columns([2, 3])
    with left, st.container(key="card-files", gap="xxsmall"):
        if not wanted:
            _trail(folder)
        _entries(folders, files, "" if wanted else folder, wanted)
    with right:
        _preview(workspace, st.session_state.get("file", ""))


def download_button(workspace: Workspace, path: str) -> None:
    """The file is read when the button is pressed, not each time that it is drawn."""
    file = _file(workspace, path)
    if file and file.stat().st_size <= _MOST_DOWNLOAD_BYTES:
        st.download_button(
            f"Download {label(posixpath.basename(path))}",
            lambda: (workspace.root / workspace.confine(path)).read_bytes(),
            posixpath.basename(path),
            "application/octet-stream",
            key=f"download-{path}",
            icon=":material/download:",
            on_click="ignore",
        )


def _file(workspace: Workspace, path: str) -> Path | None:
    try:
        file = workspace.root / workspace.confine(path)
        return file if file.is_file() else None
    except Refused, OSError:
        return None


def _choose(kind: str, path: str) -> None:
    st.session_state[kind] = path


def _trail(folder: str) -> None:
    with st.container(horizontal=True, gap="xxsmall", key="trail"):
        for path in ["", *parents(f"{folder}/")] if folder else [""]:
            words = label(f"{posixpath.basename(path) or 'workspace'}/")
            st.button(words, f"up-{path}", type="tertiary", on_click=_choose, args=["folder", path])


def _entries(folders: list[str], files: list[str], folder: str, wanted: str) -> None:
    paths = folders + files
    if not paths:
        show("note", "No name matches." if wanted else "Nothing here yet.")
        return
    rows, page = st.container(key="entries", gap=None), 1
    if (pages := math.ceil(len(paths) / PAGE_ENTRIES)) > 1:
        page = st.pagination(pages, max_visible_pages=5, key=f"page-{folder}-{wanted}-{pages}")
    start = (page - 1) * PAGE_ENTRIES
    for at, path in enumerate(paths[start : start + PAGE_ENTRIES], start):
        is_folder = at < len(folders)
        rows.button(
            label(path[len(folder) :].lstrip("/")),
            key=f"entry-{path}",
            icon=":material/folder:" if is_folder else ":material/draft:",
            type="tertiary",
            width="stretch",
            on_click=_choose,
            args=["folder" if is_folder else "file", path],
        )
    if wanted and len(files) == MOST_FOUND:
        show("note", f"These are the first {MOST_FOUND:,}. Type more of the name.")


def _preview(workspace: Workspace, path: str) -> None:
    if not path:
        show("note", "Choose a file to see it here.")
        return
    with st.container(key="card-preview"):
        if not (file := _file(workspace, path)):
            show("note", f"{path} is no longer a file inside the workspace.")
            return
        size = file.stat().st_size
        show("head", tag("span", "path", path), tag("span", "note", readable_size(size)))
        try:
            if size > _MOST_PREVIEW_BYTES:
                show("note", "It is too large to show here.")
            elif size:
                show_code(decode(file.read_bytes(), path).text, syntax_of(path))
        except Refused as refusal:
            show("note", str(refusal))
        except OSError as error:
            show_problem(f"{path} cannot be read: {error.strerror}.")
        download_button(workspace, path)
