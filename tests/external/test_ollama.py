"""A real Ollama server with SmolLM2-135M, on a port and in a folder of its own."""

import io
import json
import os
import shutil
import socket
import subprocess
import time

import jsonschema
import pytest
from huggingface_hub import snapshot_download

from agent.checkup import check_up
from agent.intent import llm_planner
from agent.models.store import WEIGHT_FILES
from executors.errors import CutOff, SaysoError
from executors.text_model import Prompt
from tests.speech import spoken

MODELFILE = '''FROM ./weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
'''


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    program = shutil.which("ollama")
    assert program, "These tests need `ollama` on PATH; conda-forge has it."
    folder = tmp_path_factory.mktemp("ollama")
    weights = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=WEIGHT_FILES)
    shutil.copytree(weights, folder / "weights", ignore=shutil.ignore_patterns("onnx", "runs"))
    (folder / "Modelfile").write_text(MODELFILE)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    own = {"HOME": folder, "OLLAMA_MODELS": folder / "models", "OLLAMA_HOST": address}
    options = {"env": {**os.environ, **own, "OLLAMA_NO_CLOUD": "1"}, "cwd": folder}
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen([program, "serve"], stdout=log, stderr=log, **options)
    try:
        deadline = time.monotonic() + 120
        while subprocess.run([program, "list"], capture_output=True, **options).returncode:
            assert server.poll() is None and time.monotonic() < deadline, f"See {log.name}"
            time.sleep(0.2)
        made = subprocess.run([program, "create", "smollm2"], capture_output=True, **options)
        assert not made.returncode, made.stderr[-500:]
        yield address
    finally:
        server.terminate()
        server.wait()


@pytest.fixture
def user(start, host):
    return start(llm="ollama", ollama_host=host, ollama_model="", ollama_api_key=None)


@pytest.fixture
def model(user):
    return user.runtime.engines.model.get()


def test_ollama_completes_a_spoken_command(user):
    result = user.says("", audio=io.BytesIO(spoken("What is the capital of France?")))
    assert "Paris" in result.answer_text
    use = result.backends[-1]
    assert (use.name, use.model, use.left_machine) == ("ollama", "smollm2:latest", False)


def test_a_small_model_is_known_as_one(model):
    assert (model.capable, model.context_tokens) == (False, 4096)


def test_a_plan_keeps_to_the_schema(model):
    example = [
        {"role": "user", "content": "undo"},
        {"role": "assistant", "content": '{"steps":[{"intent":"undo"}]}'},
    ]
    prompt = Prompt("Answer in JSON.", [*example, example[0]], 300, llm_planner.schema())
    jsonschema.validate(json.loads(model.write(prompt, lambda _: False)), llm_planner.schema())


def test_the_length_limit_is_a_cut_off(model):
    with pytest.raises(CutOff):
        model.write(Prompt.single("", "Tell me a long story.", 3), lambda _: False)


def test_an_overlong_request_is_an_error_not_a_shortened_request(model):
    with pytest.raises(SaysoError, match="context"):
        model.write(Prompt.single("", "one two three " * 2000, 10), lambda _: False)


def test_a_missing_model_is_named_with_its_remedy(user):
    checks = check_up(user.runtime.settings.changed(ollama_model="absent"))
    (check,) = [check for check in checks if "ollama" in check.name]
    assert "ollama pull absent" in check.detail
    assert "smollm2:latest" in check.detail
