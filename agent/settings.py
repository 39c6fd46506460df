"""Settings, from the environment and Sayso's own `.env`."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import platformdirs
import psutil
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
)

from agent.env_file import read_variables
from executors.errors import SaysoError

_PACKAGE_PARENT = Path(__file__).resolve().parents[1]
CHECKOUT = _PACKAGE_PARENT if (_PACKAGE_PARENT / "run.sh").exists() else None

SpeechBackend = Literal["local", "openai", "groq", "transformers"]
ModelBackend = Literal["local", "anthropic", "openai", "groq", "ollama"]
VoiceBackend = Literal["local", "openai", "none"]

_PROVIDERS_OWN = re.compile(r".*_api_key|.*_base_url|ollama_host")
_READ_BY_LIBRARIES = re.compile(r"HF_\w+|(?:HTTPS?|ALL|NO)_PROXY|SSL_CERT_FILE", re.IGNORECASE)


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return list(dict.fromkeys(re.findall(r"[^,\s]+", value.lower())))
    return value


def _json(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _cores() -> int:
    return min(8, psutil.cpu_count(logical=False) or 2)


def _absolute(path: Path, info: ValidationInfo) -> Path:
    """A relative path in a `.env` starts at that file, so it holds in any working directory."""
    start: Path = (info.context or {}).get(variable(info.field_name or ""), Path())
    return (start / os.path.expanduser(path)).resolve()


def _name_or_path(model: str, info: ValidationInfo) -> str:
    """`owner/model` is a hub name whatever the disk holds, so a folder is `./owner/model`."""
    is_path = model.startswith((".", "~")) or model.lower().endswith((".gguf", ".onnx"))
    return str(_absolute(Path(model), info)) if is_path else model


def _voices(listed: str, info: ValidationInfo) -> str:
    names = [name.strip() for name in listed.split(",") if name.strip()]
    if not all(re.fullmatch(r"[a-z]+_[A-Z]+-[\w.-]+", Path(name).name) for name in names or [""]):
        raise ValueError("Input should be Piper voices such as en_US-john-medium, or their files")
    files = {name: str(_absolute(Path(name), info)) for name in names if name.endswith(".onnx")}
    return ",".join(files.get(name, name) for name in names)


def _language(code: str) -> str:
    if not re.fullmatch("[a-z]{2,3}", code):
        raise ValueError("Input should be language codes such as en, zh or de")
    return code


def _key(key: SecretStr) -> SecretStr:
    if not re.fullmatch("[!-~]+", key.get_secret_value()):
        raise ValueError("A key has only ASCII characters and no spaces; copy it again")
    return key


def _url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # its message would quote the address, which may hold a password
        is_usable = False
    if not is_usable:
        raise ValueError("Input should be an address such as http://localhost:8000")
    return url.rstrip("/")


def _secret_url(url: SecretStr) -> SecretStr:
    _url(url.get_secret_value())
    return url


def _ollama_url(host: str) -> str:
    """Ollama's own variable may leave out the scheme, the host or the port."""
    if "://" in host:
        return _url(host)
    host = f"127.0.0.1{host}" if host.startswith(":") else host
    return _url(f"http://{host}" if re.search(r":\d+(?:/|$)", host) else f"http://{host}:11434")


Place = Annotated[Path, AfterValidator(_absolute)]
Model = Annotated[str, Field(min_length=1, max_length=500), AfterValidator(_name_or_path)]
Language = Annotated[str, AfterValidator(_language)]
Key = Annotated[SecretStr, AfterValidator(_key)]
Url = Annotated[str, AfterValidator(_url)]
_LIST = BeforeValidator(_split)


class Settings(BaseModel, frozen=True, validate_default=True):
    """`variable` gives each field's name in the environment; `.env.example` describes them."""

    workspace: Place = CHECKOUT / "output" if CHECKOUT else Path("~/Sayso")
    home: Place = platformdirs.user_data_path("sayso", appauthor=False)
    models: Place = platformdirs.user_cache_path("sayso", appauthor=False) / "models"
    stt: Annotated[tuple[SpeechBackend, ...], Field(min_length=1), _LIST] = ("local",)
    llm: Annotated[tuple[ModelBackend, ...], Field(min_length=1), _LIST] = ("local",)
    tts: Annotated[tuple[VoiceBackend, ...], Field(min_length=1), _LIST] = ("local",)
    languages: Annotated[tuple[Language, ...], Field(min_length=1), _LIST] = ("en", "zh")
    mode: Literal["assistant", "support"] = "assistant"
    sensitive_topics: str = "refund,chargeback,contract,lawsuit,lawyer,退款,退钱,合同,起诉,律师"
    webhook_url: Annotated[SecretStr, AfterValidator(_secret_url)] | None = None
    mcp_config: Place | None = None
    agent: str = ""
    agent_env: str = ""
    planner: Literal["fast", "llm"] = "fast"
    turn_detector: Literal["sayso", "silence", "smart-turn"] = "sayso"
    smart_turn_model: Model = "pipecat-ai/smart-turn-v3"
    vap_python: Path | None = None  # not resolved, since an environment's python is a link
    vap_options: Annotated[dict[str, Any], BeforeValidator(_json)] = {}
    whisper_model: Model = "small"
    quick_whisper_model: Model = "base"
    voices: Annotated[str, AfterValidator(_voices)] = "en_US-ljspeech-medium,zh_CN-huayan-medium"
    local_model: Model = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    planner_model: Model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    reranker_model: Model = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
    transformers_model: Model = "openai/whisper-small"
    context_tokens: int = Field(default=4096, ge=4096, le=1_000_000)
    device: Literal["auto", "cpu"] = "auto"
    threads: int = Field(default_factory=_cores, ge=1, le=256)
    timeout_seconds: float | None = Field(default=None, gt=0, le=3600)
    anthropic_model: str = "claude-haiku-5-5"
    anthropic_api_key: Key | None = None
    anthropic_base_url: Url = "https://api.anthropic.com"
    openai_model: str = "gpt-6-luna"
    openai_stt_model: str = "gpt-transcribe"
    openai_tts_model: str = "gpt-realtime-2.1-mini"
    openai_voice: str = "marin"
    openai_api_key: Key | None = None
    openai_base_url: Url = "https://api.openai.com/v1"
    groq_model: str = "openai/gpt-oss-120b"
    groq_stt_model: str = "whisper-large-v3-turbo"
    groq_api_key: Key | None = None
    groq_base_url: Url = "https://api.groq.com"
    ollama_model: str = ""
    ollama_api_key: Key | None = None
    ollama_host: Annotated[str, AfterValidator(_ollama_url)] = "http://127.0.0.1:11434"
    realtime: Literal["off", "openai", "dashscope"] = "off"
    realtime_voice: str = ""
    openai_realtime_model: str = "gpt-realtime-2.1-mini"
    dashscope_realtime_model: str = "qwen-audio-3.0-realtime-plus"
    dashscope_api_key: Key | None = None
    dashscope_base_url: Url = "https://dashscope.aliyuncs.com/api-ws/v1"
    token: SecretStr | None = None
    hosts: Annotated[tuple[str, ...], _LIST] = ()
    tls_cert: Place | None = None
    tls_key: Place | None = None

    def changed(self, **changes: object) -> Settings:
        return _validated(dict(self) | changes, {})

    def with_quick_whisper(self) -> Settings:
        return self.changed(whisper_model=self.quick_whisper_model)


def variable(field: str) -> str:
    """Keys and addresses keep the names that the providers' own tools use."""
    return field.upper() if _PROVIDERS_OWN.fullmatch(field) else f"SAYSO_{field.upper()}"


def load_settings(overrides: Mapping[str, str] | None = None) -> Settings:
    """The environment wins over the checkout's `.env`, and that over the one in SAYSO_HOME."""
    given, folders = given_variables(overrides)
    for name in filter(_READ_BY_LIBRARIES.fullmatch, folders):
        os.environ[name] = given[name]
    values = {name: given.get(variable(name)) for name in Settings.model_fields}
    return _validated({name: value for name, value in values.items() if value}, folders)


def given_variables(
    overrides: Mapping[str, str] | None = None,
) -> tuple[dict[str, str], dict[str, Path]]:
    """Every variable that has a value, and for those that a `.env` gave, that file's folder."""
    environment = {**os.environ, **(overrides or {})}
    given = {name: value.strip() for name, value in environment.items() if value.strip()}
    folders: dict[str, Path] = {}

    def add(folder: Path) -> None:
        for name, value in read_variables(folder / ".env").items():
            if name not in given:
                given[name], folders[name] = value.strip(), folder

    if CHECKOUT:
        add(CHECKOUT)
    home = given.get("SAYSO_HOME") or Settings.model_fields["home"].default
    add((folders.get("SAYSO_HOME", Path()) / os.path.expanduser(home)).resolve())
    return given, folders


def _validated(values: Mapping[str, object], folders: Mapping[str, Path]) -> Settings:
    try:
        return Settings.model_validate(values, context=folders)
    except ValidationError as error:
        problems: dict[str, str] = {}
        for problem in error.errors():
            message = problem["msg"].removeprefix("Value error, ")
            problems.setdefault(variable(str(problem["loc"][0])), message)
        raise SaysoError(" ".join(f"{name}: {why}." for name, why in problems.items())) from None
