"""The `openai` backend against a real llama.cpp server, and leaving the embedded model behind."""

import json
import weakref

import pytest
import xllamacpp

from agent.llm import local
from agent.models.store import ModelStore
from executors.errors import CutOff
from executors.text_model import Prompt
from tests.backends.conftest import chat

pytestmark = pytest.mark.slow


def test_a_base_url_reaches_a_llama_cpp_server(start, wired):
    parameters = xllamacpp.CommonParams()
    parameters.model.path = str(local.fetch(wired, ModelStore(wired.models)))
    parameters.n_ctx, parameters.verbosity, parameters.sampling.temp = 4096, 0, 0
    parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = 1
    server = xllamacpp.Server(parameters)
    url = f"{server.listening_address}/v1"
    user = start(llm="openai", openai_base_url=url, openai_api_key=None)
    assert "Paris" in chat(user, "What is the capital of France? One word.").answer_text
    model = user.runtime.engines.model.get()
    schema = {"type": "object", "properties": {"colour": {"type": "string", "enum": ["red"]}}}
    question = Prompt("Answer in JSON.", [{"role": "user", "content": "A colour?"}], 50, schema)
    assert json.loads(model.write(question, lambda _: False))["colour"] in ("red", None)
    assert "135M" in "".join(user.runtime.engines.model.backends[0].choice.offered())


def test_the_embedded_model_is_freed_once_it_is_no_longer_selected(start):
    runtime = start(llm="local").runtime
    with pytest.raises(CutOff):
        runtime.engines.model.get().write(Prompt.single("", "Tell a story.", 2), lambda _: False)
    embedded = weakref.ref(runtime.engines.model.backends[0].load(print))
    runtime.reconfigure(llm=["groq"])
    assert embedded() is None
