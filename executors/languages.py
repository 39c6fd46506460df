"""Programming languages: their names, extensions and syntax checks."""

import ast
import importlib
import json
import posixpath
import re
import tomllib
import warnings
from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    name: str
    extensions: tuple[str, ...]
    aliases: tuple[str, ...] = ()
    grammar: str = ""
    """The tree-sitter package and function that parse it."""

    @property
    def tag(self) -> str:
        """As Markdown fences and highlighters spell it."""
        return self.name.lower().replace("++", "pp").replace("#", "sharp")


PYTHON = Language("Python", ("py", "pyi"), ("python3",))
LANGUAGES = (
    PYTHON,
    Language("JavaScript", ("js", "mjs", "cjs", "jsx"), ("node", "nodejs"), "javascript.language"),
    Language("TypeScript", ("ts",), (), "typescript.language_typescript"),
    Language("TSX", ("tsx",), (), "typescript.language_tsx"),
    Language("Java", ("java",), (), "java.language"),
    Language("C", ("c",), (), "c.language"),
    Language("C++", ("cpp", "cc", "hpp", "h"), ("cplusplus",), "cpp.language"),
    Language("C#", ("cs",), ("csharp",)),
    Language("Go", ("go",), ("golang",), "go.language"),
    Language("Rust", ("rs",), (), "rust.language"),
    Language("Bash", ("sh",), ("shell",), "bash.language"),
    Language("PowerShell", ("ps1",)),
    Language("Ruby", ("rb",)),
    Language("PHP", ("php",)),
    Language("Swift", ("swift",)),
    Language("Kotlin", ("kt",)),
    Language("Scala", ("scala",)),
    Language("Haskell", ("hs",)),
    Language("Dart", ("dart",)),
    Language("Lua", ("lua",)),
    Language("Perl", ("pl",)),
    Language("R", ("r",)),
    Language("SQL", ("sql",), ("sequel",)),
    Language("HTML", ("html", "htm")),
    Language("CSS", ("css",)),
    Language("JSON", ("json",)),
    Language("YAML", ("yaml", "yml")),
    Language("TOML", ("toml",)),
    Language("XML", ("xml",)),
)
BARE_NAMES = frozenset(
    "Dockerfile Containerfile Makefile Justfile Gemfile Rakefile Procfile Pipfile Jenkinsfile "
    "Vagrantfile LICENSE".split()
)
"""File names that are whole without an extension."""


def lacks_extension(path: str) -> bool:
    name = posixpath.basename(path)
    return "." not in name and name not in BARE_NAMES


def named(words: str) -> Language | None:
    """Whole names only, so that JavaScript is never taken for Java."""
    key = re.sub(r"[\s.]|语言|language", "", words.lower())
    return next(
        (it for it in LANGUAGES if key in (it.name.lower(), *it.aliases, *it.extensions)), None
    )


def of_file(path: str) -> Language | None:
    extension = posixpath.splitext(path)[1][1:].lower()
    return next((language for language in LANGUAGES if extension in language.extensions), None)


def syntax_of(path: str) -> str:
    return language.tag if (language := of_file(path)) else "text"


def syntax_error(code: str, language: Language | None) -> str | None:
    """None also for a language that has no checker."""
    if language is None:
        return None
    try:
        if language is PYTHON:
            with warnings.catch_warnings(action="ignore"):
                compile(ast.parse(code), "code", "exec")
        elif language.name == "JSON":
            json.loads(code)
        elif language.name == "TOML":
            tomllib.loads(code)
    except (SyntaxError, ValueError, RecursionError) as error:
        return str(error)
    except MemoryError:  # how Python's parser reports that its own stack is full
        return "invalid syntax, or nested too deeply"
    return _grammar_error(code, language.grammar) if language.grammar else None


def _grammar_error(code: str, grammar: str) -> str | None:
    import tree_sitter

    package, function = grammar.split(".")
    pointer = getattr(importlib.import_module(f"tree_sitter_{package}"), function)()
    parser = tree_sitter.Parser(tree_sitter.Language(pointer))
    node = parser.parse(code.encode(errors="replace")).root_node
    if not node.has_error:
        return None
    while faulty := [child for child in node.children if child.has_error]:
        node = faulty[0]
    return f"invalid syntax (line {node.start_point[0] + 1})"
