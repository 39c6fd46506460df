"""Settings, from the environment and Sayso's own `.env`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
import psutil
from dotenv import dotenv_values
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SecretStr, ValidationError

from executors.errors import SaysoError

_PACKAGE_PARENT = Path(__file__).resolve().parents[1]
CHECKOUT = _PACKAGE_PARENT if (_PACKAGE_PARENT / "run.sh").exists() else None


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip().lower() for part in value.split(",") if part.strip()]
    return value


def _cores() -> int:
    return min(8, psutil.cpu_count(logical=False) or 2)


Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Names = Annotated[tuple[str, ...], BeforeValidator(_split), Field(min_length=1)]


class Settings(BaseModel, frozen=True, validate_default=True):
    """Each field is the variable SAYSO_<NAME>; `.env.example` describes them."""

    workspace: Folder = CHECKOUT / "output" if CHECKOUT else Path("~/Sayso")
    home: Folder = platformdirs.user_data_path("sayso", appauthor=False)
    models: Folder = platformdirs.user_cache_path("sayso", appauthor=False) / "models"
    stt: Names = ("local",)
    llm: Names = ("local",)
    languages: Names = ("en", "zh")
    planner: Literal["fast", "llm"] = "fast"
    whisper_model: str = "small"
    local_model: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    planner_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    context_tokens: int = Field(default=4096, ge=4096, le=1_000_000)
    device: Literal["auto", "cpu"] = "auto"
    threads: int = Field(default_factory=_cores, ge=1, le=256)
    token: SecretStr | None = None
    hosts: Annotated[tuple[str, ...], BeforeValidator(_split)] = ()
    tls_cert: Path | None = None
    tls_key: Path | None = None


def load_settings(overrides: Mapping[str, str] | None = None) -> Settings:
    """The environment wins over the checkout's `.env`, and that over the one in SAYSO_HOME."""
    given = {**(_read(CHECKOUT / ".env") if CHECKOUT else {}), **os.environ, **(overrides or {})}
    home = Path(given.get("SAYSO_HOME") or Settings.model_fields["home"].default).expanduser()
    given = _read(home / ".env") | given
    values = {
        name: value
        for name in Settings.model_fields
        if (value := given.get(f"SAYSO_{name.upper()}", "").strip())
    }
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = (f"SAYSO_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        raise SaysoError(" ".join(problems)) from None


def _read(file: Path) -> dict[str, str]:
    return {
        name: value for name, value in dotenv_values(file, encoding="utf-8-sig").items() if value
    }
