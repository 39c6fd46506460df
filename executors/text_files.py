"""Text files, read and written back in the encoding and line endings that they came with."""

import codecs
import io
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import chardet

from executors.errors import Refused

_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be gb18030 big5 cp1252".split()
_END_BYTES = 4096


@dataclass(frozen=True)
class TextFile:
    path: str
    text: str
    """With its own line endings, and without a byte order mark."""
    encoding: str = "utf-8"
    byte_order_mark: str = ""

    @cached_property
    def newline(self) -> str:
        first = re.search(r"\r\n?|\n", self.text)
        return first[0] if first else "\n"

    @property
    def lines(self) -> list[str]:
        """With their endings. Unlike `str.splitlines`, a form feed does not end a line."""
        return io.StringIO(self.text, newline="").readlines()

    @property
    def is_plainly_utf8(self) -> bool:
        """ASCII fits other encodings too, and a few of their characters can pass for UTF-8."""
        return self.encoding == "utf-8" and len(self.text.encode()) > len(self.text) + 20

    def with_inserted(self, text: str, before_line: int | None = None) -> str:
        """The text with whole lines put in, by default at the end."""
        at = len(self.text) if before_line is None else sum(map(len, self.lines[:before_line]))
        head = self.text[:at]
        gap = self.newline if head and not head.endswith(("\n", "\r")) else ""
        return head + gap + self.own_newlines(text.rstrip("\r\n") + "\n") + self.text[at:]

    def own_newlines(self, text: str) -> str:
        return plain_newlines(text).replace("\n", self.newline)

    def encode(self, text: str) -> bytes:
        try:
            return (self.byte_order_mark + text).encode(self.encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise Refused(
                f"{self.path} is saved as {self.encoding}, which cannot hold {character!r}.",
                f"{self.path} 的编码是 {self.encoding}，存不了 {character!r}。",
            ) from error


def plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def decode(data: bytes, path: str) -> TextFile:
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    # Codecs that swallow the mark would write back this machine's byte order, not the file's.
    order = "be" if data.startswith(codecs.BOM_UTF16_BE) else "le"
    written_as = {"utf-16": f"utf-16-{order}", "utf-8-sig": "utf-8", "ascii": "utf-8"}
    try:
        encoding = codecs.lookup(found or "binary").name
        encoding = written_as.get(encoding, encoding)
        text = data.decode(encoding)
    except (LookupError, UnicodeDecodeError) as error:
        raise Refused(f"{path} is not a text file.", f"{path} 不是文本文件。") from error
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return TextFile(path, text[len(mark) :], encoding, mark)


def end_of(file: Path, path: str) -> TextFile | None:
    """The last few whole lines of a long file, if they read as UTF-8 or ASCII."""
    with file.open("rb") as source:
        source.seek(-_END_BYTES, os.SEEK_END)
        data = source.read().partition(b"\n")[2]
    with suppress(Refused):
        if b"\n" in data and (end := decode(data, path)).encoding == "utf-8":
            return end
    return None
