"""JSON can carry half of a surrogate pair, which UTF-8, and so SQLite, cannot."""


def without_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()
