"""What is said aloud about a turn. Diffs and code are described, and short texts are read."""

import posixpath

from agent.results import TurnResult
from agent.tts.sentences import CODE
from executors.errors import Phrase
from executors.plan import Step
from executors.preview import Change

MOST_READ_CHARACTERS = 800
MOST_LISTED = 10
THE_REST = Phrase("The rest is on the screen.", "其余内容在屏幕上。")

# How most replies begin. The verb is heard while the file names after it are rendered.
OPENING_VERBS = (
    "Create Created Edit Edited Delete Deleted Move Moved Rename Renamed Copy Copied".split()
)

_TALK = ("general_chat", "summarize_text")
_READABLE = ("", ".txt", ".md", ".rst", ".log", ".csv")


def so_far(result: TurnResult) -> str:
    """What can be said while the turn still runs."""
    talks = len(result.steps) == 1 and result.steps[0].intent in _TALK
    return result.steps[0].output.lstrip() if talks else ""


def in_the_end(result: TurnResult) -> str:
    answer, language = result.answer_text, result.language
    if result.pending and len(result.pending.changes) == 1:
        extent = _extent(result.pending.changes[0]).spoken_in(language)
        ending = Phrase("?", " 吗？").spoken_in(language)
        return answer.removesuffix(ending) + extent + ending
    if result.status != "done":
        return answer
    return "\n".join([answer, *filter(None, (_read_out(step, result) for step in result.steps))])


def _extent(change: Change) -> Phrase:
    added, removed = change.line_counts
    if change.kind not in ("create", "edit") or not (added or removed):
        return Phrase("", "")
    if change.kind == "create":
        return Phrase(f" with {_lines(added)}" * bool(added), f"，写入 {added} 行" * bool(added))
    if added == removed:
        return Phrase(f", changing {_lines(added)}", f"，改动 {added} 行")
    en = [f"adding {_lines(added)}"] * bool(added) + [f"removing {_lines(removed)}"] * bool(removed)
    zh = f"，增加 {added} 行" * bool(added) + f"，删去 {removed} 行" * bool(removed)
    return Phrase(f", {' and '.join(en)}", zh)


def _lines(count: int) -> str:
    return f"{count} line{'s' * (count != 1)}"


def _read_out(step: Step, result: TurnResult) -> str:
    lines, rest = step.output.splitlines(), THE_REST.spoken_in(result.language)
    if step.intent == "list_files" and lines and lines[0].split("  (")[0] not in result.answer_text:
        names = [line.split("  (")[0].removesuffix("/") for line in lines[:MOST_LISTED]]
        return "\n".join([", ".join(names), rest * (len(lines) > MOST_LISTED)])
    if step.intent != "read_file" or not lines:
        return ""
    if posixpath.splitext(step.parameters.get("path", ""))[1].lower() not in _READABLE:
        return CODE.spoken_in(result.language)
    if len(step.output) <= MOST_READ_CHARACTERS:
        return step.output
    opening = step.output[:MOST_READ_CHARACTERS]
    opening = opening[: max(map(opening.rfind, ["\n", ". ", "。"])) + 1] or opening
    fence = "\n```" * (opening.count("```") % 2)
    return f"{opening}{fence}\n{rest}"
