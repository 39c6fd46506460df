"""These tests need the transformers extra, and `ollama` on PATH."""

from tests.backends.conftest import start, wired, wires  # noqa: F401
