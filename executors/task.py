"""A task of the coding agent, as every interface shows it."""

from typing import Literal

from pydantic import BaseModel, Field

from executors.errors import Phrase
from executors.preview import Change

Status = Literal[
    "running", "ready", "done", "applied", "discarded", "failed", "cancelled", "interrupted"
]

_NEWS: dict[Status, Phrase] = {
    "running": Phrase("is still running.", "还在进行。"),
    "ready": Phrase(
        "is finished. Its changes wait for you in the Tasks panel.",
        "已完成，改动在任务面板里等你确认。",
    ),
    "done": Phrase("is finished, and changed no file.", "已完成，没有改动文件。"),
    "applied": Phrase("is finished, and its changes are applied.", "已完成，改动已应用。"),
    "discarded": Phrase("was discarded.", "已丢弃。"),
    "failed": Phrase("failed.", "失败了。"),
    "cancelled": Phrase("was cancelled.", "已取消。"),
    "interrupted": Phrase("was interrupted when Sayso stopped.", "因 Sayso 停止而中断。"),
}
_STOPPED_SHORT = Phrase(
    "stopped short. What it did waits in the Tasks panel.", "中途停止了，已做的改动在任务面板里。"
)
_ASKS = Phrase("asks for your permission in the Tasks panel.", "在任务面板里请求你的许可。")


class Option(BaseModel):
    id: str
    name: str
    kind: str = Field(description="allow_once, allow_always, reject_once or reject_always.")


class Permission(BaseModel):
    id: str
    title: str
    details: str
    options: list[Option]


class Task(BaseModel):
    id: int
    session_id: str
    request: str
    created: float
    status: Status = "running"
    activity: str = Field(default="", description="What the agent is doing now.")
    said: str = Field(default="", description="The end of what the agent has written.")
    permission: Permission | None = None
    changes: list[Change] = []
    error: str = ""
    commit_id: str | None = None

    @property
    def is_active(self) -> bool:
        return self.status == "running"

    @property
    def news(self) -> Phrase:
        state = _ASKS if self.permission else _NEWS[self.status]
        state = _STOPPED_SHORT if self.status == "ready" and self.error else state
        return Phrase(f"Task {self.id} {state.en}", f"{self.id} 号任务{state.zh}")
