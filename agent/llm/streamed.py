"""A language model behind HTTP. Its adapter yields pieces of text and raises at a bad ending."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing

from agent.backends.faults import BackendFailed, BrokenOff, Declined
from agent.backends.service import Service
from agent.llm.requests import PROVIDER_CONTEXT_TOKENS
from executors.errors import CutOff
from executors.text_model import Prompt, Watch


class StreamedModel(ABC):
    context_tokens = PROVIDER_CONTEXT_TOKENS
    capable = True

    def __init__(self, service: Service, model_name: str) -> None:
        self.service = service
        self.model_name = model_name

    @abstractmethod
    def stream(self, prompt: Prompt) -> Generator[str]:
        """An empty piece shows that the model is at work."""

    def write(self, prompt: Prompt, watch: Watch) -> str:
        written = text = ""
        with closing(self.service.follow(self.stream(prompt))) as pieces:
            for piece in pieces:
                written += piece or ""
                if watch(text := _without_thinking(written)):
                    return text
        if not text.strip():
            raise BackendFailed("Its answer was empty.", rest=0)
        return text


def check_ending(reason: str | None) -> None:
    """Only a reply that the service itself calls complete is used."""
    if reason in ("length", "max_tokens", "model_context_window_exceeded"):
        raise CutOff
    if reason in ("refusal", "content_filter"):
        raise Declined
    if not reason:
        raise BrokenOff
    if reason not in ("stop", "end_turn", "stop_sequence", "eos"):
        raise BackendFailed("It stopped without a complete answer.", rest=0)


def _without_thinking(text: str) -> str:
    """A server without a reasoning parser leaves the model's thoughts at the start."""
    if "<think>".startswith(text.lstrip()[:7]):
        return text.partition("</think>")[2].lstrip()
    return text
