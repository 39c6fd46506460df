"""A small, ordinary workspace, and model-written commands for it that generate no text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agent.results import TurnResult

FILES = {
    "notes.txt": "Ask about the deposit.\nThe boiler service is due in March.\n",
    "shopping.txt": "bread\napples\n",
    "budget.csv": "item,cost\nrent,900\nfood,300\n",
    "draft.txt": "Dear Sam,\n",
    "letter.txt": "Thank you for the parcel.\n",
    "recipes.md": "# Recipes\n\nTomato soup\n",
    "meeting_minutes.md": (
        "# Minutes\n\nThe team agreed to move the launch to the second week of May, because the "
        "payment provider has not finished its review. Support will rewrite the help pages before "
        "then. The budget for advertising stays as it is, but spending starts a month later. Two "
        "testers join in April to cover older phones. The next meeting decides on pricing.\n"
    ),
    "utils.py": "def double(number):\n    return 2 * number\n",
    "reports/summary.txt": "Sales rose in the autumn.\n",
    "archive/receipts.txt": "Lamp, 40\n",
}


class Effect(NamedTuple):
    """One proposed change, in a form that Sayso and the peers can both be judged by."""

    kind: str
    path: str
    source: str = ""
    text: str = ""


COMMANDS = {
    "Create a file called ideas.txt.": Effect("create", "ideas.txt"),
    "Make a new folder called projects.": Effect("create folder", "projects"),
    "Could you create a folder named holiday?": Effect("create folder", "holiday"),
    "Create reminder.txt with the text water the plants.": Effect(
        "create", "reminder.txt", text="water the plants"
    ),
    "Add orange juice to my shopping list.": Effect("edit", "shopping.txt", text="orange juice"),
    "Append call the dentist to notes.txt.": Effect("edit", "notes.txt", text="call the dentist"),
    "Rename draft.txt to final.txt.": Effect("move", "final.txt", "draft.txt"),
    "Move letter.txt into the archive folder.": Effect("move", "archive/letter.txt", "letter.txt"),
    "Move the budget file to the reports folder.": Effect(
        "move", "reports/budget.csv", "budget.csv"
    ),
    "Copy notes.txt to backup.txt.": Effect("copy", "backup.txt", "notes.txt"),
    "Delete draft.txt.": Effect("delete", "draft.txt"),
    "Please remove the recipes file.": Effect("delete", "recipes.md"),
}


def proposed(result: TurnResult) -> list[Effect]:
    return [
        Effect(
            change.kind + " folder" * change.is_folder,
            change.path,
            change.source or "",
            " ".join(line[1:] for line in change.diff.splitlines() if line.startswith("+")),
        )
        for change in (result.pending.changes if result.pending else [])
    ]


def is_right(effects: Sequence[Effect], expected: Effect) -> bool:
    """Speech carries neither case nor punctuation, so these do not count."""

    def spoken(effect: Effect) -> tuple[object, ...]:
        words = re.findall(r"\w+", effect.text.lower())
        return effect.kind, effect.path.lower(), effect.source.lower(), words

    return [spoken(effect) for effect in effects] == [spoken(expected)]
