"""The routes of the knowledge base and of long-term memory."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from agent.knowledge.library import LibraryStatus
from agent.results import TurnResult
from agent.runtime import Runtime
from agent.turn_request import TurnRequest
from executors.reach import Remembered

MOST_QUESTION_CHARACTERS = 4000


class Asked(BaseModel):
    question: str = Field(min_length=1, max_length=MOST_QUESTION_CHARACTERS, pattern=r"\S")


def knowledge_routes(runtime: Runtime) -> APIRouter:
    routes = APIRouter()

    @routes.post("/kb/ask")
    def ask(body: Asked) -> TurnResult:
        """Answers from the knowledge base alone. It keeps no session and files no ticket."""
        return runtime.submit(TurnRequest("kb", body.question, documents_only=True)).wait()

    @routes.get("/kb")
    def status() -> LibraryStatus:
        """What is indexed, how far indexing has come, and which files could not be read."""
        return runtime.library.status()

    if runtime.services.is_support:
        return routes

    @routes.get("/memories")
    def memories(
        kind: Literal["fact", "change"] = "fact",
        limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    ) -> list[Remembered]:
        """Newest first."""
        return runtime.memories.newest(kind, limit)

    @routes.delete("/memories", status_code=204)
    def forget(key: str) -> None:
        runtime.memories.forget([key])

    return routes
