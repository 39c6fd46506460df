"""Prompt texts and example requests, shipped as package data."""

from functools import cache
from importlib.resources import files


@cache
def load(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8").strip()


def lines(name: str) -> list[str]:
    """The entries of a one-a-line data file, without blanks and comments."""
    return [line.strip() for line in load(name).splitlines() if line.strip() and line[0] != "#"]
