"""The docs' examples of an action and a backend, typed into a copy of the source."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.backends.wire import KEY, Says, Wire

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]


def blocks(page, kind):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"))


def type_examples_into(copy):
    for code in blocks("architecture.md", "python") + blocks("backends.md", "python"):
        (copy / code.splitlines()[0].removeprefix("# ")).write_text(code, "utf-8")
    file = copy / "agent/settings.py"
    source = file.read_text("utf-8")
    (diff,) = blocks("backends.md", "diff")
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        before, after = ("".join(it[1:] for it in lines if it[0] != sign) for sign in "+-")
        assert source.count(before) == 1, before
        source = source.replace(before, after)
    file.write_text(source, "utf-8")


def test_the_new_backend_plans_the_new_action(settings, tmp_path):
    copy = tmp_path / "copy"
    for package in "agent", "executors", "prompts":
        shutil.copytree(ROOT / package, copy / package)
    type_examples_into(copy)
    settings.workspace.mkdir()
    (settings.workspace / "notes.txt").write_text("buy more milk")

    with closing(Wire("openai")) as wire:
        wire.models = ["acme-large"]
        wire.replies = [Says('{"steps": [{"intent": "count_words", "path": "notes.txt"}]}')]
        variables = os.environ | {
            "SAYSO_WORKSPACE": str(settings.workspace),
            "SAYSO_HOME": str(settings.home),
            "SAYSO_MODELS": str(settings.models),
            "SAYSO_PLANNER": "llm",
            "SAYSO_LLM": "acme",
            "ACME_API_KEY": KEY,
            "ACME_BASE_URL": f"{wire.url}/v1",
        }

        def sayso(*arguments):
            command = [sys.executable, "-m", "agent", *arguments, "--json"]
            return json.loads(subprocess.check_output(command, cwd=copy, env=variables))

        assert sayso("do", "count the words in notes.txt")["answer_text"] == "3 words."
        states = {check["name"]: check["state"] for check in sayso("doctor")["checks"]}

    assert states["language model (acme)"] == "ok"
    assert "Count the words in a file." in wire.asked[0].body["messages"][0]["content"]
