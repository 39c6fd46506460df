"""The language model as one turn uses it: awaited only if needed, timed, and cancellable."""

import time
from collections.abc import Callable

from agent.jobs import Job, ms_since
from executors.text_model import Prompt, TextModel, Watch


class TurnModel:
    def __init__(
        self, model: Callable[[Job], TextModel], job: Job, written: dict[str, str]
    ) -> None:
        """`written` holds answers by prompt, so a corrected file name keeps the same content."""
        self._model = model
        self._job = job
        self._written = written

    @property
    def context_tokens(self) -> int:
        return self._model(self._job).context_tokens

    @property
    def capable(self) -> bool:
        return self._model(self._job).capable

    def write(self, prompt: Prompt, watch: Watch) -> str:
        if (key := repr(prompt)) in self._written:
            return self._written[key]
        model, job = self._model(self._job), self._job
        started = time.perf_counter()

        def watch_and_time(text: str) -> bool:
            job.stop_if_cancelled()
            if text and "first_token" not in job.marks_ms:
                job.latency_ms["llm_first_token_ms"] = ms_since(started)
                job.mark("first_token")
            return watch(text)

        with job.timing("llm_total_ms"):
            self._written[key] = model.write(prompt, watch_and_time)
        job.mark("last_token")
        return self._written[key]
