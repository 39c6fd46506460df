"""What is said aloud about a turn. Diffs and code are described, and short texts are read."""

import posixpath
import re

from agent.results import Pending, TurnResult
from agent.tts.sentences import CODE
from executors.errors import Phrase
from executors.plan import Step
from executors.preview import Change

MOST_READ_CHARACTERS = 800
MOST_OUTPUT_CHARACTERS = 300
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
    if pending := result.pending:
        ran = [_read_out(step, result) for step in result.steps if step.intent == "run_code"]
        return "\n".join(filter(None, [*ran, _question(pending, answer, language)]))
    if result.status != "done":
        return answer
    if result.sources:
        title = result.sources[0].title
        answer += "\n" + Phrase(f"That is from {title}.", f"出自 {title}。").spoken_in(language)
    return "\n".join([answer, *filter(None, (_read_out(step, result) for step in result.steps))])


def _question(pending: Pending, answer: str, language: str) -> str:
    """A listener must hear what a tool would be given before they are asked."""
    if tools := [call for call in pending.calls if call.tool]:
        given = (
            f"{name.replace('_', ' ')}: {_clipped(str(it), language)}"
            for name, it in tools[0].arguments.items()
        )
        return "\n".join([*given, answer])
    if len(pending.changes) != 1 or pending.calls:
        return answer
    ending = Phrase("?", " 吗？").spoken_in(language)
    return answer.removesuffix(ending) + _extent(pending.changes[0]).spoken_in(language) + ending


def _clipped(output: str, language: str) -> str:
    if len(output) <= MOST_OUTPUT_CHARACTERS:
        return output.strip()
    opening = re.sub(r" \S{,20}\Z", "", output[:MOST_OUTPUT_CHARACTERS])
    return f"{opening}\n{THE_REST.spoken_in(language)}"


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
    if step.intent == "run_code" and lines:
        are_tests = step.parameters.get("tests") or " passed" in lines[-1]
        lead = Phrase("It printed: ", "输出是：").spoken_in(result.language)
        return lines[-1].strip("= ") if are_tests else lead + _clipped(step.output, result.language)
    if step.intent == "use_tool" and step is result.steps[-1]:
        return _clipped(re.sub(r'[{}\[\]"_]', " ", step.output), result.language)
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
