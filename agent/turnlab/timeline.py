"""A detector's scores over time, as `score-timeline.json` holds them."""

from bisect import bisect_right
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from agent.atomic_file import write_atomically
from agent.turnlab.points import Point
from executors.errors import SaysoError
from executors.text_files import decode

FILE = "score-timeline.json"
Condition = Literal["both", "user-only"]
Mode = Literal["streaming", "window"]
Milliseconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Key = tuple[str, int, float | None]


class Stream(BaseModel):
    file: str
    channel: int = 0
    decision_ms: float | None = Field(default=None, description="The point that a window ends at.")
    audio_sha256: str = ""
    time_ms: list[Milliseconds] = Field(description="The audio that each score had seen.")
    score: list[Annotated[float, Field(ge=0, le=1)]]
    compute_ms: list[Milliseconds] = Field(default=[], description="How much later each was ready.")

    @model_validator(mode="after")
    def _in_step(self) -> Self:
        self.compute_ms = self.compute_ms or [0] * len(self.score)
        if not len(self.time_ms) == len(self.score) == len(self.compute_ms):
            raise ValueError("time_ms, score and compute_ms should be of one length")
        if any(later < earlier for earlier, later in pairwise(self.time_ms)):
            raise ValueError("time_ms should never decrease")
        return self

    @property
    def key(self) -> Key:
        return self.file, self.channel, self.decision_ms

    def last_by(self, time_ms: float) -> int:
        """The index of the last score at or before that time; -1 if there is none."""
        return bisect_right(self.time_ms, time_ms) - 1


class Timeline(BaseModel):
    format: Literal[1] = 1
    detector: str = Field(pattern=r"^\w[\w.-]{0,63}$")
    condition: Condition = "both"
    mode: Mode = "streaming"
    update_ms: float = Field(gt=0, allow_inf_nan=False)
    weights_sha256: str = ""
    code_sha256: str = ""
    versions: dict[str, str] = {}
    streams: list[Stream]

    @classmethod
    def read(cls, path: Path) -> Timeline:
        try:
            return cls.model_validate_json(decode(path.read_bytes(), path.name).text)
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            raise SaysoError(f"{path} is no score timeline. {place}: {problem['msg']}.") from None

    def folder_in(self, results: Path) -> Path:
        return results / self.detector / self.condition

    def write_into(self, results: Path) -> None:
        (folder := self.folder_in(results)).mkdir(parents=True, exist_ok=True)
        write_atomically(folder / FILE, self.model_dump_json().encode())


def key_of(point: Point, mode: Mode) -> Key:
    return point.file, point.channel, point.decision_ms if mode == "window" else None


def stored_in(results: Path) -> list[Timeline]:
    return [Timeline.read(path) for path in sorted(results.glob(f"*/*/{FILE}"))]
