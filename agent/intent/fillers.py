"""Random values for the frames' placeholders, typed or as a recogniser would print them."""

from random import Random

from agent.intent.frames import Piece, words
from agent.intent.vocabulary import KINDS
from executors.languages import BARE_NAMES, LANGUAGES

_EXTENSIONS = ["txt"] * 14 + ["md"] * 5 + ["py"] * 6 + ["json", "csv", "js", "log"] * 2
_EXTENSIONS += "html css yaml sh java cpp go rs ts toml ini pdf docx png jpg bak sql xml".split()
_SAID_AS = {
    "txt": ["text", "t x t", "T.X.T", "t-x-t", "tx t", "tst", "texty"],
    "py": ["pie", "pi", "p y", "p.y"],
    "md": ["m d", "m.d", "markdown"],
    "json": ["jason", "j son"],
}
_ROOTS = ["../", "../../", "/etc/", "/tmp/", "~/", "~/.ssh/", "C:\\Users\\", "/usr/bin/", ".git/"]
_LITERALS = {
    "en": {
        "line": "first second third fourth fifth tenth last last final top bottom 2nd 3rd".split(),
        "count": "two three four five six ten twenty 2 3 5 7 10 15".split(),
    },
    "zh": {
        "line": "第一 第二 第三 第四 第五 第十 第2 第3 第12 最后一 最后一 倒数第二 头一".split(),
        "count": "两 三 四 五 十 二十 2 3 5 10".split(),
    },
}
_DESCRIBED = {
    "en": ["the * file"] * 5 + ["my *", "the *"] * 3
    + ["my * file", "that * file", "the * document", "the * script", "the file about *", "*",
       "the * one", "our *", "the * doc", "the file called *", "that * thing"],
    "zh": ["*文件", "那个*", "*"] * 3
    + ["*那个文件", "我的*", "那个*文件", "那份*", "*文档", "关于*的文件", "叫*的文件", "*脚本"],
}  # fmt: skip
_NAMED = {
    "en": ["*"] * 20 + ["the file *", "the * file", "my *", "my * file", "the *"],
    "zh": ["*"] * 16 + ["*这个文件", "文件*", "*文件", "那个*"],
}
_POOLS = dict.fromkeys(("old", "with", "line_with", "after", "query"), "phrase")


class Filler:
    def __init__(self, language: str, random: Random, *, tidy: str = "") -> None:
        """With `tidy`, an extension, values are plain and typed, as suits few-shot examples."""
        self._language = language
        self._random = random
        self._tidy = tidy

    def __call__(self, placeholder: str) -> list[Piece]:
        pattern = "*"
        if placeholder == "file" and self.chance(0.27):
            pattern, value = self._random.choice(_DESCRIBED[self._language]), self._stem()
        elif placeholder == "file":
            pattern, value = self._random.choice(_NAMED[self._language]), self._file_name()
        else:
            value = self.value(placeholder)
            if self.chance(0.1 if placeholder in ("text", "passage", *_POOLS) else 0.02):
                pattern = self._random.choice(['"*"', "'*'", "“*”"])
        if self._language == "zh" and value.isascii() and self.chance(0.5):
            pattern = pattern.replace("*", " * ")
        before, after = pattern.split("*")
        return [(before, ""), (value, "*"), (after, "")]

    def chance(self, probability: float) -> bool:
        return not self._tidy and self._random.random() < probability

    def pick(self, pool: str, language: str = "") -> str:
        return self._random.choice(words(language or self._language, pool))

    def value(self, placeholder: str) -> str:
        choose = self._random.choice
        match placeholder:
            case "new" | "save" | "file":
                return self._file_name()
            case "name" | "to_name":
                return self._stem() if self.chance(0.2) else self._file_name()
            case "bare":
                return self._stem()
            case "folder" | "in" | "to_folder":
                return self._folder()
            case "lang":
                language = choose([*LANGUAGES[:11], *LANGUAGES[:2] * 4, choose(LANGUAGES)])
                said = language.name.replace("++", " plus plus").replace("#", " sharp")
                return choose([language.name, said, *language.aliases[-1:]])
            case "kind":
                own = [kind for kind in KINDS if kind.isascii() == (self._language == "en")]
                extension = choose(_EXTENSIONS)
                return choose(
                    [choose(own), choose(own[:4]), extension, choose([f".{extension}", "Python"])]
                )
            case "line" | "count":
                return choose(_LITERALS[self._language][placeholder])
            case "do" if self._language == "zh":
                return self.pick("does")
            case "passage":
                sentences = [self.pick("passage") for _ in range(1 + 2 * self.chance(0.2))]
                return " ".join(sentences).rstrip(".。")
            case "text":
                return self._dictation()
        return self._phrase() if placeholder in _POOLS else self.pick(placeholder)

    def _dictation(self) -> str:
        if self.chance(0.2):
            return self._any_words() if self.chance(0.5) else self._phrase()
        if self.chance(0.15):
            return self._scrap()
        if self.chance(0.1):
            joiners = [" and ", ", ", ". "] if self._language == "en" else ["和", "，", "、"]
            return self._random.choice(joiners).join([self._dictation(), self._phrase()])
        return self.pick("text").rstrip(".。!！")

    def _phrase(self) -> str:
        return self._any_words() if self.chance(0.25) else self.pick("phrase", self._mixed(0.15))

    def _any_words(self) -> str:
        """A scrap of other text, so that the tagger learns places and not the pools by heart."""
        text = self.pick(self._random.choice(["text", "passage", "does"]))
        size = self._random.choice([1, 1, 2, 2, 3])
        if self._language == "zh":
            scraps = [text[at : at + size + 1] for at in range(len(text))]
            return self._random.choice([s for s in scraps if s.isalnum()] or ["内容"])
        found = [word for word in text.split() if word.isalpha() and len(word) > 3] or ["item"]
        at = self._random.randrange(len(found))
        if self.chance(0.4):  # a coined word is cut into odd tokens, as rare and misheard ones are
            found[at] = found[at][:4] + self.pick("stem").split()[0][-4:]
        return " ".join(found[at : at + size])

    def _scrap(self) -> str:
        """Dictation can begin and end anywhere in a sentence."""
        text = self.pick(self._random.choice(["text", "passage", "does", "task"]))
        gap, units = (" ", text.split()) if self._language == "en" else ("", list(text))
        size = self._random.randint(3, 9)
        at = self._random.randrange(max(1, len(units) - size + 1))
        return gap.join(units[at : at + size]).strip(" .,!?。，！？、")

    def _mixed(self, english_share: float) -> str:
        return "en" if self._random.random() < english_share else self._language

    def _stem(self, english_share: float = 0.2) -> str:
        return (
            self._any_words() if self.chance(0.2) else self.pick("stem", self._mixed(english_share))
        )

    def _folder(self) -> str:
        name = self._stem() if self.chance(0.25) else self.pick("folder", self._mixed(0.45))
        if self.chance(0.06):
            name += self._random.choice(["/", "/", self._said(" slash ", "斜杠")]) + self._folder()
        if self.chance(0.02):
            name = self._random.choice(_ROOTS) + self._random.choice([name, ""])
        return name.replace(" ", "_") if self.chance(0.2) else name

    def _file_name(self) -> str:
        choose = self._random.choice
        if self.chance(0.03):
            return choose([*sorted(BARE_NAMES), ".env", ".gitignore", "dot env", "/etc/passwd"])
        stem, extension, dot = self._stem(0.6), choose(_EXTENSIONS), "."
        if self._tidy:
            extension = self._tidy
        if self.chance(0.08):
            stem = choose(["a", "b", "x", f"{stem}2", f"{stem} v2", f"{stem} 2024", f"old {stem}"])
        gaps = ["_", "_", "-", "", " ", " ", self._said(" underscore ", "下划线"), " dash "]
        stem = stem.replace(" ", "_" if self._tidy else choose(gaps))
        if self.chance(0.3):
            dot = choose(
                [self._said(" dot ", choose(["点", " 点 "]))] * 7
                + [". ", " .", " ", "-dot-", ", dot ", self._said(" thought ", "点")]
            )
            if self.chance(0.45):
                extension = choose(_SAID_AS.get(extension, [" ".join(extension)]))
        if self.chance(0.07):
            stem = self._folder() + choose(["/", "/", self._said(" slash ", "斜杠")]) + stem
        elif self.chance(0.02):
            stem = choose([*_ROOTS, "dot dot slash ", "slash etc slash "]) + stem
        return stem + dot + extension

    def _said(self, en: str, zh: str) -> str:
        return zh if self._language == "zh" else en
