"""From a name as it is said ("utils dot pie") to the name as it is written (utils.py)."""

import re

from agent.intent.script import plain
from agent.intent.vocabulary import EXTENSIONS, EXTENSIONS_AS_SAID
from executors.languages import BARE_NAMES

LONGEST_SPOKEN_NAME = 1000

_SYMBOLS = [
    (re.compile(pattern, re.IGNORECASE), symbol)
    for pattern, symbol in (
        (r"[ ,]*(?:(?<![a-z])under ?score(?![a-z])|下[划劃画][线線]|底[线線])[ ,]*", "_"),
        (
            r"(?<=\w)[ ,]*(?: (?:dash|hyphen) |[横橫][杠槓线線]|短[横橫][线線]?|[连連]字符)[ ,]*",
            "-",
        ),
        (r"[ ,]*(?:\b(?:forward |back ?)?slash\b|斜[杠槓线線])[ ,]*|\s*/\s*", "/"),
        (r"(?<![a-z])(?:dot[ ,.-]*dot|\.(?: ?\.){1,2}|[点點]{2})(?=/)", ".."),
        (r"(?<![a-z])to[ -]do(?![a-z])", "todo"),
        (r"(?<![a-z])read me(?![a-z])", "readme"),
        (r"(?<![a-z])wi-fi(?![a-z])", "wifi"),
        (r" (?:thought|dodd?|that|daughter)[ .]+(?=(?:t ?x ?t|m ?d|p ?y|c ?s ?v)$)", "."),
        (r"^tilde(?=/)", "~"),
        (
            r"(?:^(?:an? )?|(?<=/))(?:dot |[点點] ?)"
            r"(?=(?:env|git|ssh|bash|config|npm|docker)\b|gitignore)",
            ".",
        ),
    )
]
_DOT = re.compile(r"[ ,-]+(?:dot|period)[ ,.-]+|\s*[点點。]\s*| ?\. ?| point (?=\D)", re.IGNORECASE)
_SPELLED = re.compile(r"(?<![^ /_-])[A-Za-z](?: [A-Za-z])+(?![^ /_-])")
_CONVENTIONAL = {name.lower(): name for name in BARE_NAMES} | {".gitignore": ".gitignore"}
_MISHEARD = {"txt": "tx tst ext text", "md": "nd mv mb emd", "py": "ky ty by pv", "csv": "csb cv"}
_CASE_MATTERS = (".java", ".cs", ".kt", ".swift", ".tsx", ".jsx")


def written(words: str, *, heard: bool = False) -> str:
    """With `heard`, capitals are the recogniser's invention and are dropped."""
    name = words.strip(" ,，\"'“”‘’")
    # The patterns below take quadratic time, and so long a text is no name that someone said.
    if len(name) > LONGEST_SPOKEN_NAME or (not heard and is_literal(name)):
        return name
    # Words before a path from the top are not folders that it lies in.
    name = re.sub(r"^[^/]*\s(?=(?:~|\.\.)?/\w)", "", name)
    for pattern, symbol in _SYMBOLS:
        name = pattern.sub(symbol, name)
    stem, extension = _split(name)
    if heard and extension not in EXTENSIONS:
        extension = _nearest_extension(extension)
    stem = _SPELLED.sub(lambda letters: letters[0].replace(" ", ""), stem)
    stem = re.sub(r"(?<=\w) dot (?=\w+$)", ".", stem) if extension else stem
    name = re.sub(r"[ ,]+", "_", stem.strip(" ,")) + (extension and f".{extension}")
    if heard and not name.endswith(_CASE_MATTERS):
        name = name.lower().replace("'", "")
    folder, slash, base = name.rpartition("/")
    return folder + slash + _CONVENTIONAL.get(base.lower().replace("_", ""), base)


def is_literal(words: str) -> bool:
    """Whether the words already are a name, with nothing in them that was spelled out."""
    return not re.search(
        r"\s|[点點] ?[A-Za-z派]|[点點]文本|下[划劃][线線]|斜[杠槓]|[横橫][杠槓]", words
    ) and (words.lower() not in _CONVENTIONAL or "." in words)


def has_extension(words: str) -> bool:
    return "." in written(words).rpartition("/")[2]


def _nearest_extension(heard: str) -> str:
    """Spelled letters are easily confused: ".nd" was ".md"."""
    return next((meant for meant, wrong in _MISHEARD.items() if heard in wrong.split()), heard)


def _split(name: str) -> tuple[str, str]:
    """The stem and the extension, which may be spelled out, misheard or lack its dot."""
    dots = [dot for dot in _DOT.finditer(name) if dot.start() and name[dot.start() - 1] not in "./"]
    for dot in dots:
        if extension := _extension(name[dot.end() :]):
            return name[: dot.start()], extension
    # An unknown extension is short; a longer word after "dot" is just a word.
    if dots and re.fullmatch(r"[A-Za-z](?: ?[A-Za-z\d]){0,4}", rest := name[dots[-1].end() :]):
        return name[: dots[-1].start()], rest.replace(" ", "").lower()
    for gap in re.finditer(r" |(?<=[一-鿿])(?=[A-Za-z])", name):
        rest = re.sub(r"[ .-]", "", name[gap.end() :]).lower()
        # Without a dot, only what is no ordinary word: "error log" is not error.log.
        if rest in ("txt", "md", "py", "js", "json", "csv", "html", "css", "yaml", "toml", "pdf"):
            return name[: gap.start()], rest
    return name, ""


def _extension(words: str) -> str:
    joined = re.sub(r"[ .,-]", "", plain(words))
    is_spelled = all(len(part) <= 2 for part in re.split(r"[ .,-]+", words.strip(" .")))
    if "." in words.strip(" .") and not is_spelled:
        return ""
    return EXTENSIONS_AS_SAID.get(joined, joined if joined in EXTENSIONS else "")
