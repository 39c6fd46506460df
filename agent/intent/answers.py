"""Reads answers to Sayso's questions. Approval is a closed vocabulary, never a model's guess."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from typing import Literal

import prompts
from agent.intent.finder import find
from agent.intent.script import plain
from agent.intent.spoken_names import written
from agent.intent.vocabulary import number_in

_LONGEST_ANSWER = 80
_PLACE = re.compile(
    r"(?:the |number |option )?(?:\w+|\w+ to last)(?: one| file| option)?|第?.{1,2}个?|最后那?一?个"
)
_AROUND_CHOICE = re.compile(
    r"^(?:(?:um|uh|oh|i mean|i meant|it's|use|take|the one in|the one called|the)\W+|是|就|要|用)+"
    r"|(?:\W+(?:one|please|thanks)|那个|那一个|里的|吧|的)*\W*$"
)


@cache
def _vocabulary(file: str) -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern for the file's words and any other letter, and the group of each word."""
    groups = tomllib.loads(prompts.load(file))
    meaning = {word: group for group, words in groups.items() for word in words}
    longest_first = sorted(meaning, key=len, reverse=True)
    options = (re.escape(word) + r"(?![a-z'])" * word.isascii() for word in longest_first)
    return re.compile("|".join([*options, r"[\w?？]"])), meaning


def groups_in(text: str, file: str) -> set[str | None]:
    """The groups that the text's words belong to; None stands for words outside the vocabulary."""
    if len(text) > _LONGEST_ANSWER:
        return {None}
    pattern, meaning = _vocabulary(file)
    return {meaning.get(word) for word in pattern.findall(plain(text).replace("’", "'"))}


def verdict(text: str) -> Literal["yes", "no"] | None:
    """A "no" anywhere wins, and a question ("okay?") is no answer."""
    if text.lower().strip(" .!") in ("now", "know"):  # what a recogniser may make of "no"
        return "no"
    found = groups_in(text, "answers.toml")
    if None in found:
        return None
    return "no" if "no" in found else "yes" if "yes" in found else None


def choice(text: str, options: Sequence[str]) -> str | None:
    """The option that an answer picks: by its place, its name, or what sets it apart."""
    if len(options) == 1 and verdict(text) == "yes":
        return options[0]
    if text in options or len(text) > _LONGEST_ANSWER:
        return text if text in options else None
    words = _AROUND_CHOICE.sub("", plain(text).strip())
    place = number_in(words) if _PLACE.fullmatch(words) else None
    is_part_of_a_name = words.isdigit() and any(words in option for option in options)
    if place and abs(place) <= len(options) and not is_part_of_a_name:
        return options[place - (place > 0)]
    name = written(words, heard=True)
    flat = {option.replace("/", " "): option for option in options}
    found = [o for o in options if o.lower() == name] or [
        flat[key] for key in find(name.replace("/", " "), flat, None).paths
    ]
    return found[0] if len(found) == 1 else None
