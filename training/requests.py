"""Turns frames into labelled requests, with the untidiness of real speech added."""

import re
from collections.abc import Sequence
from random import Random

from agent.intent.fillers import Filler
from agent.intent.frames import Part, Piece, assemble, expand, words
from agent.intent.tagging import Clause

NOT_ACTIONS = ("general_chat", "nothing", "unsupported", "amend", "again", "complaint")
# These are seldom one step among several, so no compounds are made of them.
_STANDALONE = ("recall", "forget", "handoff", "cancel_task", "task_status", "ask_knowledge")
_LITERAL = re.compile(r"\[(name|to_name|save|in|to_folder|text|old|with|query|task):([^\]{(]*)\]")
_CORRECTABLE = {"name": "new", "to_name": "new", "save": "new", "to_folder": "in", "in": "in"}
_CORRECTABLE |= {"with": "with", "query": "query", "lang": "lang", "text": "old"}
_HESITATIONS = {
    "en": ["um", "uh", "er", "like", "you know", "just", "hmm"],
    "zh": ["嗯", "那个", "呃", "就是"],
}
_POLITE = {
    "en": [
        "please",
        "can you",
        "could you please",
        "I'd like you to",
        "go ahead and",
        "now",
        "just",
    ],
    "zh": ["请", "帮我", "麻烦你", "你", "给我", "能不能", "再"],
}
_RENAMING = {
    "en": ["", "", "make it ", "make that ", "I mean "],
    "zh": ["", "", "是", "改成", "还是"],
}


class Requests:
    def __init__(self, language: str, frames: Sequence[str], random: Random) -> None:
        self._language = language
        self._frames = frames
        self._random = random
        self._fill = Filler(language, random)
        self._chance = self._fill.chance
        self._gap, self._comma, self._stop = (
            (" ", ",", ".") if language == "en" else ("", "，", "。")
        )
        single = [frame for frame in frames if " ;; " not in frame]
        self._commands = [
            frame for frame in single if not frame.startswith(NOT_ACTIONS + _STANDALONE)
        ]
        self._negations = [frame for frame in single if frame.startswith("nothing")]
        self._unsupported = [frame for frame in single if frame.startswith("unsupported")]

    def next(self) -> tuple[str, list[Clause]]:
        parts = self._parts()
        is_command = parts[-1].intent not in NOT_ACTIONS
        for part in parts:
            self._correct(part)
        if is_command and self._chance(0.035):
            pieces = [piece for part in parts for piece in [*part.pieces, (self._gap, "")]]
            parts = [Part("nothing", pieces)]
            self._add_after(parts[0], "withdrawal")
        elif self._chance(0.13):
            self._add_after(parts[-1], "after_request")
        if self._chance(0.1):
            parts[0].pieces.insert(
                0, (self._random.choice(_POLITE[self._language]) + self._gap, "")
            )
        if self._chance(0.2):
            parts[0].pieces.insert(0, (self._fill.pick("before") + self._gap, ""))
        unpunctuated = self._chance(0.25)
        for part in parts:
            part.pieces = [self._roughen(piece, unpunctuated) for piece in part.pieces]
        if self._chance(0.5) and not "".join(text for text, _ in parts[-1].pieces).endswith(
            tuple(".?!。？！")
        ):
            parts[-1].pieces.append((self._random.choice([self._stop] * 6 + ["?", "!"]), ""))
        return assemble(parts, self._gap)

    def _parts(self) -> list[Part]:
        if not self._chance(0.11):
            parts = self._expand(self._frames)
            for part in parts[:-1]:
                if self._chance(0.4 if self._language == "en" else 0.75):
                    part.pieces.append((self._comma, ""))
            return parts
        parts = self._expand(self._negations if self._chance(0.08) else self._commands)
        for _ in range(self._random.choice([1, 1, 1, 1, 2, 3])):
            (part,) = self._expand(self._unsupported if self._chance(0.04) else self._commands)
            parts[-1].pieces.append((self._random.choice(["", self._comma, self._stop]), ""))
            joiner = "and" if self._gap and self._chance(0.4) else self._fill.pick("join")
            part.pieces.insert(0, (joiner + self._gap, ""))
            parts.append(part)
        return parts

    def _expand(self, frames: Sequence[str]) -> list[Part]:
        frame = _LITERAL.sub(self._varied, self._random.choice(frames))
        return expand(frame, self._fill, self._random)

    def _varied(self, literal: re.Match[str]) -> str:
        """Other values take the place of a frame's own, or the tagger would learn it by heart."""
        slot, value = literal.groups()
        if self._chance(0.55) or len(value) > 80:
            return literal[0]
        if slot == "name":
            slot = "new" if re.search(r"\.|dot|点", value) else "bare"
        return f"{{{slot}}}"

    def _add_after(self, part: Part, pool: str) -> None:
        mark = self._random.choice([self._comma, self._comma, self._stop])
        part.pieces.append((mark + self._gap + self._fill.pick(pool), ""))

    def _correct(self, part: Part) -> None:
        """Says a wrong value first; the right one follows at once or ends the clause."""
        places = [at for at, (_, slot) in enumerate(part.pieces) if slot in _CORRECTABLE]
        if not places or not self._chance(0.08):
            return
        at = self._random.choice(places)
        right, slot = part.pieces[at]
        placeholder = _CORRECTABLE[slot]
        if placeholder == "new" and not re.search(r"\.|dot|点", right):
            placeholder = "bare"
        wrong = (self._fill.value(placeholder), "")
        pause = self._random.choice([self._comma, self._comma, "...", self._stop, ""]) + self._gap
        turn = pause + self._fill.pick("correction") + self._gap
        if slot == "text" or len(places) > 2 or self._chance(0.7):
            again = re.findall(
                r"\w+ $" if self._gap else r"\w$", "".join(t for t, _ in part.pieces[:at])
            )
            part.pieces[at:at] = [wrong, (turn + "".join(again) * self._chance(0.25), "")]
        elif [other for _, other in part.pieces].count(slot) == 1:
            part.pieces[at] = wrong
            part.pieces += [
                (turn + self._random.choice(_RENAMING[self._language]), ""),
                (right, slot),
            ]

    def _roughen(self, piece: Piece, unpunctuated: bool) -> Piece:
        text, slot = piece
        if slot:
            return piece
        if unpunctuated:
            text = re.sub(r"[,:;!?，：；！？。]|\.(?!\w)", " " * bool(self._gap), text)
        elif not self._gap and self._chance(0.3):
            text = text.replace("，", ",").replace("：", self._random.choice(":,"))
        elif self._chance(0.3):
            text = text.replace(":", self._random.choice(",."))
        tokens = re.findall(r"\S+\s*|\s+" if self._gap else r"[a-zA-Z]+|.", text)
        return "".join(self._slip(token) for token in tokens), slot

    def _slip(self, token: str) -> str:
        """Hesitates, stutters, mishears or drops a word now and then."""
        if not self._chance(0.045 if self._gap else 0.015):
            return token
        choose, word = self._random.choice, token.strip().lower()
        misheard = [line.split(" > ") for line in words(self._language, "misheard")]
        if heard := [wrong for right, wrong in misheard if right == word]:
            return choose(heard) + token[len(word) :]
        if word.isascii() and word.isalpha() and len(word) > 4 and self._chance(0.35):
            at = self._random.randrange(len(word))
            return token[:at] + choose(["", *"aeioprst", "re"]) + token[at + self._chance(0.7) :]
        hesitation = choose(_HESITATIONS[self._language]) + choose([self._comma, ""]) + self._gap
        if word in ("a", "the", "my", "个", "一", "的"):
            return ""
        if not word:
            return choose([self._comma + token, token + hesitation])
        return choose(
            [
                hesitation + token,
                token.rstrip() + self._gap + token,
                self._comma + self._gap + token,
            ]
        )
