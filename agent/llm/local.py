"""An embedded llama.cpp, through xllamacpp, on a GGUF file."""

import secrets
import shutil
import threading
from pathlib import Path
from typing import Any

import xllamacpp

import prompts
from agent.backends.faults import BackendFailed
from agent.llm.requests import chat_messages
from agent.models.store import WEIGHT_FILES, ModelStore
from agent.settings import Settings
from executors.errors import CutOff, SaysoError
from executors.text_model import Prompt, Watch

# About a 7B model at four bits: from there on, models plan well and write Chinese.
CAPABLE_FROM_BYTES = 3_500_000_000
# The default model's few short prompts fit in the first; a planner's long one needs the second.
PREFIX_CACHE_MIB = 100
PLANNING_PREFIX_CACHE_MIB = 400


class LocalModel:
    def __init__(self, file: Path, settings: Settings) -> None:
        self.context_tokens = settings.context_tokens
        self.capable = file.stat().st_size >= CAPABLE_FROM_BYTES
        self._one_at_a_time = threading.Lock()
        try:
            self._server = xllamacpp.Server(_parameters(file, settings, self.capable))
        except RuntimeError as error:
            raise SaysoError(f"{file} could not be loaded as a GGUF model: {error}") from error
        # Chat is where a listener waits for the first word, so its prompt is the one to cache.
        self.write(Prompt.single(prompts.load("chat.txt"), "Hello", 16), lambda _text: True)

    def write(self, prompt: Prompt, watch: Watch) -> str:
        request: dict[str, Any] = {
            "messages": chat_messages(prompt),
            "max_tokens": prompt.max_tokens,
            "temperature": 0,
            "stream": True,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        if prompt.schema:
            schema = {"name": "reply", "schema": prompt.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        stream = _Stream(watch)
        while not self._one_at_a_time.acquire(timeout=0.1):
            watch("")  # a turn that waits behind another can still be stopped
        try:
            self._server.handle_chat_completions(request, stream.take)
        finally:
            self._one_at_a_time.release()
        if stream.error:
            raise stream.error
        return stream.text


class _Stream:
    """Collects chunks. Errors are kept for later, since none may cross the C++ callback."""

    def __init__(self, watch: Watch) -> None:
        self.text = ""
        self.error: Exception | None = None
        self._watch = watch

    def take(self, chunk: dict[str, Any]) -> bool:
        try:
            if "error" in chunk:
                raise BackendFailed(f"The model failed: {chunk['error']['message']}", rest=0)
            (choice,) = chunk["choices"]
            if choice["finish_reason"] == "length":
                raise CutOff
            self.text += choice["delta"].get("content") or ""
            return self._watch(self.text)
        except Exception as error:
            self.error = error
            return True


def _parameters(file: Path, settings: Settings, capable: bool) -> xllamacpp.CommonParams:
    parameters = xllamacpp.CommonParams()
    parameters.model.path = str(file)
    parameters.n_ctx = settings.context_tokens
    parameters.n_parallel = 1
    plans = capable or settings.planner == "llm"
    parameters.cache_ram_mib = PLANNING_PREFIX_CACHE_MIB if plans else PREFIX_CACHE_MIB
    # Plain attention on 8-bit keys is a tenth quicker on a CPU. Not every model loads with it.
    if "SmolLM2" in settings.local_model:
        parameters.cache_type_k = xllamacpp.ggml_type.GGML_TYPE_Q8_0
        parameters.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        parameters.n_ubatch = 128  # its working memory grows with this
    parameters.verbosity = 0
    # The library's own warm-up holds the GIL, which freezes the page. A first request does not.
    parameters.warmup = False
    parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = settings.threads
    # Weights are repacked for the CPU, and a mapped file would stay resident beside the copy.
    parameters.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    if settings.device == "cpu":
        parameters.n_gpu_layers = 0
    # Drafts copied from the prompt speed up edits. Shorter matches misfire and slow fresh text.
    lookup = xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE
    parameters.speculative.types = [lookup]
    parameters.speculative.ngram_simple.size_n = 6
    parameters.speculative.ngram_simple.size_m = 12
    # The library always opens a loopback port. A key that nobody holds keeps it shut.
    parameters.api_keys = [secrets.token_urlsafe()]
    parameters.ui = False
    parameters.n_threads_http = 1
    return parameters


def fetch(settings: Settings, store: ModelStore) -> Path:
    if settings.local_model.lower().endswith(".gguf"):
        file = Path(settings.local_model).expanduser()
        if not file.is_file():
            raise SaysoError(f"SAYSO_LOCAL_MODEL: {file} does not exist.")
        return file
    name, _, quantization = settings.local_model.rpartition(":")
    if not name or not quantization.isidentifier():
        name, quantization = settings.local_model, "Q4_0"
    quantization = quantization.upper()
    ready_made = [f"*{quantization}*.gguf", f"*{quantization.lower()}*.gguf"]

    def convert(source: Path, target: Path) -> None:
        from agent.models.gguf_file import QUANTIZATIONS, convert_llama

        if found := {file for pattern in ready_made for file in source.glob(pattern)}:
            for file in found:
                shutil.copyfile(file, target / file.name)
        elif quantization in QUANTIZATIONS:
            convert_llama(source, target / "model.gguf", quantization)
        else:
            raise SaysoError(
                f"{name} has no {quantization} file; Sayso itself makes Q4_0 and Q8_0 only."
            )

    folder = store.prepare(name, quantization, convert, (*WEIGHT_FILES, *ready_made))
    return min(folder.glob("*.gguf"))


def build(settings: Settings, store: ModelStore) -> LocalModel:
    return LocalModel(fetch(settings, store), settings)
