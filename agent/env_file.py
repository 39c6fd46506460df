"""Reads and updates `.env` files, whichever editor saved them."""

import codecs
import io
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dotenv import dotenv_values, set_key, unset_key
from filelock import FileLock

from executors.errors import SaysoError

_QUOTED_WINDOWS_PATH = re.compile(r'=[ \t]*"(?:[A-Za-z]:|\.\.?|~)\\(?!\\)[^"\n]*"')


def read_variables(file: Path) -> dict[str, str]:
    # Between double quotes, "C:\new\temp" would gain a line break and a tab.
    text = _QUOTED_WINDOWS_PATH.sub(lambda path: path[0].replace("\\", "\\\\"), _text(file))
    return {name: value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value}


def save_variables(file: Path, values: Mapping[str, str]) -> None:
    """Replaces the file at once by one that only its owner reads. An empty value is removed."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{file}.lock"), tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            draft = Path(scratch, file.name)
            draft.touch(0o600)
            draft.write_text(_text(file), encoding="utf-8")
            for name, value in values.items():
                if value:
                    set_key(draft, name, value)
                elif name in read_variables(draft):
                    unset_key(draft, name)
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(file)
    except OSError as error:
        raise SaysoError(f"{file} could not be saved: {error.strerror}.") from error


def _text(file: Path) -> str:
    if not file.is_file():
        return ""
    data = file.read_bytes()
    # PowerShell 5 redirects to UTF-16, and old Notepad saves in the system's code page.
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("mbcs" if os.name == "nt" else "cp1252", errors="replace")
    return text.replace("\r\n", "\n")
