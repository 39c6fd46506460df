"""Writing a file so that a reader, or a crash, never meets half of it."""

from pathlib import Path


def write_atomically(file: Path, data: bytes) -> None:
    partial = file.with_name(f".{file.name}.partial")
    partial.write_bytes(data)
    partial.replace(file)
