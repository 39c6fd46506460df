"""Closed word lists: kinds of file, extensions as they are said, and numbers."""

import re

from agent.intent.script import plain
from executors import languages

_IMAGES = ("png", "jpg", "jpeg", "gif", "webp", "heic", "svg")
_AUDIO = ("mp3", "wav", "m4a", "flac", "ogg")
_VIDEO = ("mp4", "mov", "mkv", "webm")
_SHEETS = ("csv", "xlsx", "xls", "ods")
KINDS: dict[str, tuple[str, ...]] = {
    "text": ("txt",), "markdown": ("md",), "log": ("log",), "python": ("py",),
    "plain text": ("txt",), "image": _IMAGES, "photo": _IMAGES, "picture": _IMAGES,
    "audio": _AUDIO, "video": _VIDEO, "spreadsheet": _SHEETS, "excel": ("xlsx", "xls"),
    "word": ("docx", "doc"), "temp": ("tmp",), "temporary": ("tmp",), "backup": ("bak",),
    "文本": ("txt",), "日志": ("log",), "图片": _IMAGES, "表格": _SHEETS, "照片": _IMAGES,
    "纯文本": ("txt",), "音频": _AUDIO, "视频": _VIDEO, "临时": ("tmp",), "备份": ("bak",),
}  # fmt: skip

EXTENSIONS = frozenset(
    {extension for group in KINDS.values() for extension in group}
    | {extension for language in languages.LANGUAGES for extension in language.extensions}
    | {"pdf", "ini", "cfg", "conf", "env", "tsv", "rst", "zip", "pptx", "bat", "tex", "jsonl"}
)
EXTENSIONS_AS_SAID = {
    "pie": "py", "pi": "py", "pye": "py", "pai": "py", "派": "py", "python": "py",
    "text": "txt", "texts": "txt", "文本": "txt", "jason": "json", "jayson": "json",
    "markdown": "md", "emdee": "md", "yammel": "yaml", "sequel": "sql",
}  # fmt: skip

_CARDINALS = "one two three four five six seven eight nine ten eleven twelve".split()
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()
)
_NUMBERS = {word: n for names in (_CARDINALS, _ORDINALS) for n, word in enumerate(names, 1)}
_NUMBERS |= {"fifteen": 15, "twenty": 20, "thirty": 30, "fifty": 50, "hundred": 100, "couple": 2}
_NUMBERS |= {"top": 1, "opening": 1, "former": 1}
_CHINESE_DIGITS = {digit: n for n, digit in enumerate("一二三四五六七八九", 1)} | {"两": 2}


def extensions_of(kind: str) -> tuple[str, ...]:
    """Empty when the words name no kind of file."""
    words = re.sub(r"^(?:dot|点|\*?\.) ?", "", plain(kind).strip())
    for form in words, words.removesuffix("s"):
        joined = EXTENSIONS_AS_SAID.get(form.replace(" ", ""), form.replace(" ", ""))
        language = languages.named(form)
        if found := KINDS.get(form) or (joined,) * (joined in EXTENSIONS):
            return found
        if language:
            return language.extensions
    return ()


def number_in(words: str) -> int | None:
    """A count or a place. Places from the end are negative: "second to last" is -2."""
    words = plain(words)
    sign = -1 if re.search(r"last|final|bottom|latter|最后|倒数|末|后者", words) else 1
    if digits := re.search(r"\d{1,9}", words):
        return sign * int(digits[0])
    if found := [_NUMBERS[word] for word in re.findall("[a-z]+", words) if word in _NUMBERS]:
        units = found[1] if found[0] in (20, 30, 50) and found[1:] else 0
        return -1 if sign < 0 and found == [1] else sign * (found[0] + units)
    if chinese := re.search(r"[一二两三四五六七八九十]+", words):
        tens, ten, ones = chinese[0].rpartition("十")
        return sign * (10 * _CHINESE_DIGITS.get(tens, 1) * bool(ten) + _CHINESE_DIGITS.get(ones, 0))
    return -1 if sign < 0 else 1 if re.search("首|前者|开头", words) else None


def with_digits(words: str) -> str:
    tens = "twenty|thirty|fifty"
    english = rf"\b(?:(?:{tens})[ -])?(?:{'|'.join(_CARDINALS)}|fifteen|{tens})\b"
    spelled = rf"{english}|^[一二两三四五六七八九十]+(?=\W*$)"
    return re.sub(spelled, lambda number: str(number_in(number[0])), words, flags=re.IGNORECASE)
