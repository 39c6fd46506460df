"""Imagines the workspace in which a request was made, so that its names can serve as clues."""

import re
from random import Random

from agent.intent.mentions import Names, names_of
from agent.intent.spoken_names import written
from agent.intent.tagging import Clause

_MAKERS = ("create_file", "create_folder", "write_code", "amend")
_FOLDER_WORD = re.compile(r"folder|director|文件夹|目录|资料夹")
_EXISTS = {"in": 0.8, "to_folder": 0.7, "to_name": 0.06, "save": 0.06, "query": 0.15}


def imagined_names(text: str, clauses: list[Clause], random: Random) -> Names:
    """Some true names are missing, as when misheard, and some plain words are names by chance."""
    files: list[str] = []
    folders: list[str] = []
    if random.random() < 0.12:
        return {}
    for clause in clauses:
        makes = clause.intent in _MAKERS and all(span.slot != "add" for span in clause.spans)
        for slot, start, end in clause.spans:
            chance = _EXISTS.get(slot, 0.03)
            if slot == "name":
                chance = 0.12 if makes else 0.5 if clause.intent == "again" else 0.85
            if random.random() < chance:
                *parents, name = written(text[start:end]).split("/")
                is_folder = slot in ("in", "to_folder") or (
                    "." not in name and _FOLDER_WORD.search(text[max(0, start - 17) : end + 10])
                )
                name = "some_" * (random.random() < 0.1) + name
                (folders if is_folder else files).append(name)
                folders += parents
        if not clause.spans or random.random() < 0.1:
            named = re.findall(r"[a-z_-]+(?=\.[a-z]| dot )", text[clause.start : clause.end])
            files += [name for name in named if random.random() < 0.7]
    while random.random() < 0.25:
        words = re.findall(r"[A-Za-z]{4,}|[一-鿿]{2}", text) or [""]
        random.choice([files, files, folders]).append(random.choice(words))
    return names_of(files, folders)
