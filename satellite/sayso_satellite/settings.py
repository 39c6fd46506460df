"""The satellite's settings, in a file that only its owner reads."""

import os
import re
import socket
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, ValidationError


class BadSettings(Exception):
    pass


def _address(url: str) -> str:
    url = re.sub("^ws", "http", url.strip().rstrip("/"))
    try:
        parts = urlsplit(url)
        is_plain = parts.hostname and parts.port != 0 and url == f"{parts.scheme}://{parts.netloc}"
    except ValueError:  # its message would quote the address, which may hold a password
        is_plain = False
    if not is_plain or not url.startswith(("http://", "https://")) or re.search(r"[@\s]", url):
        raise ValueError("it should be an address such as https://192.168.1.20:8501")
    return url


def _own_session() -> str:
    return re.sub(r"[^\w.-]", "-", f"satellite-{socket.gethostname()}")[:128]


class Settings(BaseModel, frozen=True, extra="forbid"):
    gateway: Annotated[str, AfterValidator(_address)] = "http://127.0.0.1:8501"
    token: str = Field(default="", pattern=r"^[^\x00-\x1f\x7f]*$", max_length=1000, repr=False)
    certificate: str = ""
    """A file with the server's own certificate, where no authority has signed it."""
    session: str = Field(default_factory=_own_session, pattern=r"^\w[\w.-]{0,127}$")
    speech_level: int = Field(default=400, ge=10, le=20_000)
    start_ms: int = Field(default=90, ge=20, le=1000)
    silence_ms: int = Field(default=700, ge=200, le=5000)
    pre_roll_ms: int = Field(default=400, ge=0, le=2000)
    longest_seconds: int = Field(default=30, ge=2, le=60)
    back_touch: bool = True
    screen_tap: bool = False

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        try:
            changed = Settings.model_validate(self.model_dump() | dict(changes))
        except ValidationError as error:
            raise BadSettings(_causes(error)) from None
        # One server's token is never sent to another.
        keeps_token = changed.gateway == self.gateway or "token" in changes
        return changed if keeps_token else changed.model_copy(update={"token": ""})

    def without_secrets(self) -> dict[str, Any]:
        return self.model_dump(exclude={"token"})


def load(file: Path) -> Settings:
    try:
        return (
            Settings.model_validate_json(file.read_text("utf-8-sig"))
            if file.exists()
            else Settings()
        )
    except ValidationError as error:
        raise BadSettings(f"{file}: {_causes(error)}") from None


def save(settings: Settings, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("wb", dir=file.parent, delete=False) as draft:  # made as 0600
        draft.write(settings.model_dump_json(indent=2).encode())
        draft.flush()
        os.fsync(draft.fileno())
    os.replace(draft.name, file)


def _causes(error: ValidationError) -> str:
    problems = ((it["loc"], it["msg"].removeprefix("Value error, ")) for it in error.errors())
    return " ".join(": ".join([*map(str, place), f"{why}."]) for place, why in problems)
