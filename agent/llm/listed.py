"""The user's list of language models, as the one model that a turn sees."""

from agent.backends.failover import Backend, Failover
from agent.jobs import Job
from agent.llm.requests import sounds_small
from executors.key_sentences import is_chinese
from executors.text_model import Prompt, TextModel, Watch


class ListedModels:
    def __init__(self, models: Failover[TextModel], job: Job, *, sole_planner: bool) -> None:
        """Unless it is the `sole_planner`, the fast planner's guess beats a small model's plan."""
        self._models = models
        self._job = job
        self._sole_planner = sole_planner

    @property
    def context_tokens(self) -> int:
        return self._models.leader(self._job).context_tokens

    @property
    def capable(self) -> bool:
        return self._models.leader(self._job).capable

    def write(self, prompt: Prompt, watch: Watch) -> str:
        if prompt.schema:
            hard_part = "" if self._sole_planner else "plan"
        else:
            hard_part = "write Chinese" * is_chinese(prompt.messages[-1]["content"])
        needs_capable = bool(hard_part) and self.capable

        def objection(backend: Backend[TextModel]) -> str:
            """A small model does not stand in for a capable one at what it would get wrong."""
            if not needs_capable:
                return ""
            # Going by the name can spare a download.
            is_small = not backend.loaded and sounds_small(backend.choice.model)
            is_small = is_small or not backend.get(self._job).capable
            return f"It is too small to {hard_part}." * is_small

        return self._models.stream(self._job, lambda model: model.write(prompt, watch), objection)
