import json
import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent.models.checkpoint import Checkpoint
from agent.models.store import ModelStore
from executors.errors import SaysoError
from tests.serving import eventually

pytestmark = pytest.mark.slow

HUB_MODEL = "openai/whisper-tiny"
# In a process of its own, because the hub's client reads its settings on import.
PREPARE = """
import json, os, shutil, sys
from pathlib import Path
from agent.models.store import ModelStore

root, name, *files = sys.argv[1:]

def convert(source, target):
    shutil.copytree(source, target, dirs_exist_ok=True)
    if os.environ.get("DIE"):
        os._exit(9)

store = ModelStore(Path(root), lambda *report: print(json.dumps(report)))
store.prepare(name, "copy", convert, files)
"""


def prepare_elsewhere(root, name, *files, **variables):
    command = [sys.executable, "-c", PREPARE, root, name, *files]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def copy(source, target):
    (target / "weights").write_text((source / "weights").read_text())


@pytest.fixture
def source(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "weights").write_text("first")
    return tmp_path / "model"


@pytest.fixture
def store(tmp_path):
    return ModelStore(tmp_path / "store")


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


def test_a_model_is_converted_once(store, source):
    first = store.prepare(str(source), "copy", copy)
    assert store.prepare(str(source), "copy", lambda *_: pytest.fail("converted again")) == first


def test_replaced_weights_are_converted_anew(store, source):
    store.prepare(str(source), "copy", copy)
    (source / "weights").write_text("second")
    os.utime(source / "weights", (1, 1))
    assert (store.prepare(str(source), "copy", copy) / "weights").read_text() == "second"


def test_a_folder_may_be_named_from_the_working_directory(store, source, monkeypatch):
    monkeypatch.chdir(source.parent)
    assert store.prepare("./model", "copy", copy) == store.prepare(str(source), "copy", copy)


def test_a_missing_folder_is_named(store, tmp_path):
    with pytest.raises(SaysoError, match="absent does not exist"):
        store.prepare(str(tmp_path / "absent"), "copy", copy)


def test_a_folder_without_weights_is_named(store, source):
    with pytest.raises(SaysoError, match="holds no safetensors"):
        store.prepare(str(source), "int8", lambda folder, _: Checkpoint(folder, "whisper"))


def test_a_failed_conversion_leaves_nothing_behind(store, source):
    def fill_the_disk(source, target):
        copy(source, target)
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        store.prepare(str(source), "copy", fill_the_disk)
    assert not any(path.is_dir() for path in store.root.iterdir())


def test_a_killed_conversion_is_done_again_from_nothing(store, source):
    assert prepare_elsewhere(store.root, source, DIE="1").returncode == 9
    folder = store.prepare(str(source), "copy", lambda _, target: (target / "whole").touch())
    assert [file.name for file in folder.iterdir()] == ["whole"]
    assert [path for path in store.root.iterdir() if path.is_dir()] == [folder]


def test_a_second_process_waits_for_the_first(store, source, tmp_path):
    begun, may_end = threading.Event(), threading.Event()

    def convert_slowly(_, target):
        begun.set()
        may_end.wait()
        (target / "weights").write_text("by the first")

    log = tmp_path / "log"
    with ThreadPoolExecutor() as pool, log.open("w") as output:
        first = pool.submit(store.prepare, str(source), "copy", convert_slowly)
        try:
            assert begun.wait(60)
            command = [sys.executable, "-uc", PREPARE, store.root, source]
            second = subprocess.Popen(command, stdout=output)
            eventually(lambda: "Waiting for another process" in log.read_text())
        finally:
            may_end.set()
    assert second.wait(60) == 0
    assert "Converting" not in log.read_text()
    assert (first.result() / "weights").read_text() == "by the first"


def test_a_download_shows_its_size_and_then_serves_offline(tmp_path, closed_port):
    files, cache = ("config.json", "tokenizer.json", "vocab.json"), str(tmp_path / "hub")
    online = prepare_elsewhere(tmp_path / "first", HUB_MODEL, *files, HF_HUB_CACHE=cache)
    assert online.returncode == 0, online.stderr
    reports = [json.loads(line) for line in online.stdout.splitlines()]
    messages, fractions = zip(*(one for one in reports if one[1] is not None), strict=True)
    assert list(fractions) == sorted(fractions)
    assert fractions[0] < fractions[-1] == 1
    assert all(message.endswith(" of 3 MB") for message in messages)

    offline = {"HF_HUB_CACHE": cache, "HF_ENDPOINT": closed_port}
    assert prepare_elsewhere(tmp_path / "second", HUB_MODEL, *files, **offline).returncode == 0
    (converted,) = (tmp_path / "second").glob("*copy")
    assert {file.name for file in converted.iterdir()} >= set(files)

    lacking = prepare_elsewhere(tmp_path / "third", HUB_MODEL, "*.safetensors", **offline)
    assert f"Could not download {HUB_MODEL}" in lacking.stderr


def test_an_unreachable_hub_is_named(tmp_path, closed_port):
    variables = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_ENDPOINT": closed_port}
    last_line = prepare_elsewhere(tmp_path, HUB_MODEL, "*", **variables).stderr.splitlines()[-1]
    assert f"Could not download {HUB_MODEL}" in last_line
    assert "Connection refused" in last_line
