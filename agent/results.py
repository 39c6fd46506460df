"""The turn result that every interface shows, and the events that build it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from executors.action import Call
from executors.errors import Phrase
from executors.plan import Step
from executors.preview import Change
from executors.reach import Source, Ticket

EVENT_STREAM = "application/x-ndjson"

Status = Literal[
    "done", "needs_confirmation", "needs_input", "no_speech", "refused", "cancelled", "failed"
]
State = Literal["IDLE", "LISTENING", "THINKING", "SPEAKING", "TRANSFERRING", "CLOSED"]
Stage = Literal["transcript", "intent", "action"]
Role = Literal["stt", "llm", "tts"]


class Word(BaseModel):
    text: str = Field(description="With its leading space, if it has one.")
    probability: float


class Transcript(BaseModel):
    text: str = ""
    language: str = ""
    words: list[Word] = []


class BackendUse(BaseModel):
    """One backend's part in a turn."""

    role: Role
    name: str
    model: str
    passed_over: str = Field(default="", description="Why it gave no answer; empty if it did.")
    left_machine: bool = Field(default=False, description="A request went to another machine.")


class Pending(BaseModel):
    id: str
    changes: list[Change]
    calls: list[Call] = Field(default=[], description="The external step that would follow them.")


class Playback(BaseModel):
    """What became of a spoken reply."""

    text: str = Field(default="", description="The words that were really played.")
    interrupted: bool = False
    chunks: int = 0
    backends: list[BackendUse] = []
    latency_ms: dict[str, float] = {}
    marks_ms: dict[str, float] = {}


class TurnResult(BaseModel):
    turn_id: str
    session_id: str
    state: State = "THINKING"
    status: Status = "done"
    user_text: str = ""
    language: str = "en"
    words: list[Word] = []
    answer_text: str = ""
    confidence: float = 0
    planner: str = ""
    steps: list[Step] = []
    pending: Pending | None = None
    changes: list[Change] = Field(default=[], description="What this turn committed.")
    commit_id: str | None = None
    options: list[str] = Field(
        default=[], description="The choices, when Sayso asks which one is meant."
    )
    failed_stage: Stage | None = None
    sources: list[Source] = []
    handoff_ticket: Ticket | None = None
    audio_chunks: int = 0
    backends: list[BackendUse] = []
    latency_ms: dict[str, float] = {}
    marks_ms: dict[str, float] = Field(
        default={}, description="When each stage ended, counted from the end of the input."
    )
    spoken_text: str = Field(default="", description="What was really played of the reply.")
    interrupted: bool = False

    def ended(self, status: Status, answer: Phrase, **more: Any) -> TurnResult:
        """Nothing staged survives a turn that ends without a proposal."""
        steps = [
            step.model_copy(update={"status": "cancelled"}) if step.status == "staged" else step
            for step in self.steps
        ]
        update = {"status": status, "answer_text": answer.spoken_in(self.language), "steps": steps}
        return self.model_copy(update=update | more)

    def played(self, playback: Playback) -> TurnResult:
        voices = [use for use in playback.backends if use not in self.backends]
        update = {
            "spoken_text": playback.text,
            "interrupted": playback.interrupted,
            "audio_chunks": playback.chunks,
            "backends": self.backends + voices,
            "latency_ms": self.latency_ms | playback.latency_ms,
            "marks_ms": self.marks_ms | playback.marks_ms,
        }
        return self.model_copy(update=update)

    def apply(self, event: Event) -> TurnResult:
        """The result after one more event. Results are never changed in place."""
        match event:
            case Heard(text=text, language=language, words=words):
                update = {"user_text": text, "language": language, "words": words}
                return self.model_copy(update=update)
            case Planned(steps=steps, confidence=confidence, planner=planner):
                plan = {"steps": steps, "confidence": confidence, "planner": planner}
                return self.model_copy(update=plan)
            case StepChanged(index=index, step=step):
                return self._with_step(index, step)
            case OutputGrew(index=index, kept=kept, text=text):
                output = self.steps[index].output[:kept] + text
                return self._with_step(
                    index, self.steps[index].model_copy(update={"output": output})
                )
            case Finished(result=result):
                return result
        return self

    def _with_step(self, index: int, step: Step) -> TurnResult:
        steps = [*self.steps[:index], step, *self.steps[index + 1 :]]
        return self.model_copy(update={"steps": steps})


class Progressed(BaseModel):
    type: Literal["turn.progress"] = "turn.progress"
    message: str
    fraction: float | None = None


class Heard(BaseModel):
    type: Literal["transcript.final"] = "transcript.final"
    text: str
    language: str
    words: list[Word] = []


class Planned(BaseModel):
    type: Literal["turn.planned"] = "turn.planned"
    steps: list[Step]
    confidence: float
    planner: str


class StepChanged(BaseModel):
    type: Literal["step.changed"] = "step.changed"
    index: int
    step: Step


class OutputGrew(BaseModel):
    """A step's output is now its first `kept` characters, then `text`."""

    type: Literal["step.output"] = "step.output"
    index: int
    kept: int
    text: str


class Finished(BaseModel):
    type: Literal["turn.result"] = "turn.result"
    result: TurnResult


Event = Annotated[
    Progressed | Heard | Planned | StepChanged | OutputGrew | Finished, Field(discriminator="type")
]
