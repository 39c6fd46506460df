import os
import re
import stat
from pathlib import Path

import pytest

from agent import settings as module
from agent.env_file import read_variables, save_variables
from agent.models.store import ModelStore
from agent.settings import Settings, load_settings, variable
from executors.errors import SaysoError

EXAMPLE = Path(__file__).parents[1] / ".env.example"


@pytest.fixture
def checkout(tmp_path):
    return tmp_path / "checkout"


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch, tmp_path, checkout, home):
    for folder in checkout, home:
        folder.mkdir()
    monkeypatch.setattr(module, "CHECKOUT", checkout)
    monkeypatch.setattr(os, "environ", {"SAYSO_HOME": str(home), "HOME": str(tmp_path)})
    monkeypatch.chdir(tmp_path)


def test_the_example_gives_every_setting_with_its_default(checkout):
    lines = re.findall(r"^#(\w+=.*)", EXAMPLE.read_text(), re.MULTILINE)
    given = dict(line.split("=", 1) for line in lines)
    assert sorted(given) == sorted(map(variable, Settings.model_fields))
    defaults = load_settings()
    (checkout / ".env").write_text("\n".join(lines))
    assert load_settings() == defaults
    depends_on_machine = {"workspace", "home", "models", "threads"}
    for field in Settings.model_fields.keys() - depends_on_machine:
        assert bool(given[variable(field)]) == bool(getattr(defaults, field)), field


def test_the_environment_wins_then_the_checkout_then_home(checkout, home):
    (home / ".env").write_text("SAYSO_LLM=groq\nSAYSO_STT=groq\nGROQ_API_KEY=saved")
    (checkout / ".env").write_text("SAYSO_LLM=openai\nSAYSO_STT=openai\nGROQ_API_KEY=")
    os.environ.update(SAYSO_LLM=" Ollama, local,ollama ", SAYSO_STT="")
    settings = load_settings()
    assert (settings.llm, settings.stt) == (("ollama", "local"), ("openai",))
    assert settings.groq_api_key.get_secret_value() == "saved"


def test_the_working_directorys_file_is_not_read(tmp_path):
    (tmp_path / ".env").write_text("SAYSO_LLM=openai")
    assert load_settings().llm == ("local",)


def test_a_key_stays_out_of_the_environment_and_of_printed_settings(home):
    (home / ".env").write_text("OPENAI_API_KEY=very-private\nHF_TOKEN=for-the-hub")
    settings = load_settings()
    assert "very-private" not in repr(settings) + settings.model_dump_json() + repr(os.environ)
    assert os.environ["HF_TOKEN"] == "for-the-hub"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows(home, encoding):
    text = 'SAYSO_LLM=groq\r\nGROQ_API_KEY=abc\r\nA="C:\\new\\temp\\café\\"\r\nB=C:\\new\r\n'
    (home / ".env").write_bytes(text.encode(encoding))
    settings = load_settings()
    assert (settings.llm, settings.groq_api_key.get_secret_value()) == (("groq",), "abc")
    assert (
        read_variables(home / ".env").items()
        >= {"A": "C:\\new\\temp\\café\\", "B": "C:\\new"}.items()
    )


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("SAYSO_LLM", "local,gemini", "'local', 'anthropic', 'openai', 'groq' or 'ollama'"),
        ("SAYSO_STT", "ollama", "'local', 'openai', 'groq' or 'transformers'"),
        ("SAYSO_LLM", ",", "at least 1"),
        ("SAYSO_DEVICE", "tpu", "'auto' or 'cpu'"),
        ("SAYSO_CONTEXT_TOKENS", "12", "4096"),
        ("SAYSO_TIMEOUT_SECONDS", "soon", "number"),
        ("SAYSO_LANGUAGES", "english", "en, zh"),
        ("OPENAI_BASE_URL", "localhost:8000", "http://"),
        ("OLLAMA_HOST", "box:99999", "http://"),
        ("GROQ_API_KEY", "private\u200bkey", "ASCII"),
    ],
)
def test_a_bad_setting_names_itself_and_what_is_allowed(name, value, allowed):
    with pytest.raises(SaysoError) as failure:
        load_settings({name: value})
    assert str(failure.value).startswith(f"{name}: ")
    assert allowed in str(failure.value)
    assert "private" not in str(failure.value)


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("box", "http://box:11434"),
        ("box:80", "http://box:80"),
        (":9000", "http://127.0.0.1:9000"),
        ("[::1]", "http://[::1]:11434"),
        ("https://box/ollama/", "https://box/ollama"),
    ],
)
def test_ollamas_short_addresses(given, url):
    assert load_settings({"OLLAMA_HOST": given}).ollama_host == url


def test_a_relative_path_starts_where_it_was_given(tmp_path, checkout):
    (checkout / ".env").write_text("SAYSO_WORKSPACE=notes\nSAYSO_LOCAL_MODEL=models/a.gguf")
    settings = load_settings({"SAYSO_WHISPER_MODEL": "./mine"})
    assert settings.workspace == checkout / "notes"
    assert settings.local_model == str(checkout / "models" / "a.gguf")
    assert settings.whisper_model == str(tmp_path / "mine")


def test_a_model_is_brought_in_from_a_relative_folder(tmp_path, checkout):
    (checkout / "mine").mkdir()
    (checkout / ".env").write_text("SAYSO_WHISPER_MODEL=./mine")
    sources = []
    store = ModelStore(tmp_path / "models")
    store.prepare(load_settings().whisper_model, "int8", lambda source, _: sources.append(source))
    assert sources == [checkout / "mine"]


def test_saving_keeps_the_rest_and_makes_the_file_private(home):
    file = home / ".env"
    file.write_bytes("# mine\r\nSAYSO_LLM=groq\r\nOPENAI_API_KEY=old".encode("utf-16"))
    save_variables(file, {"GROQ_API_KEY": "it's#new\\", "OPENAI_API_KEY": "", "UNKNOWN": ""})
    assert read_variables(file) == {"SAYSO_LLM": "groq", "GROQ_API_KEY": "it's#new\\"}
    assert file.read_text().startswith("# mine\n")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_failed_save_leaves_the_old_file_and_no_copy(home, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (home / ".env").write_text("GROQ_API_KEY=old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(SaysoError, match="No space left"):
        save_variables(home / ".env", {"GROQ_API_KEY": "new"})
    assert [file.read_text() for file in home.iterdir() if file.stat().st_size] == [
        "GROQ_API_KEY=old"
    ]
