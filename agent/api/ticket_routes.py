"""The routes of tickets."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from agent.runtime import Runtime
from agent.support.desk import MOST_ANSWER_CHARACTERS
from executors.reach import Ticket


class Resolution(BaseModel):
    answer: str = Field(default="", max_length=MOST_ANSWER_CHARACTERS)


class Publication(BaseModel):
    question: str = Field(default="", max_length=200, description="Default: the caller's words.")


def ticket_routes(runtime: Runtime) -> APIRouter:
    routes, desk = APIRouter(prefix="/tickets"), runtime.desk

    @routes.get("")
    def tickets(
        status: Literal["open", "resolved"] | None = None,
        limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
    ) -> list[Ticket]:
        """Newest first."""
        return desk.tickets.newest(status or "", limit)

    @routes.get("/{number}")
    def ticket(number: int) -> Ticket:
        return desk.tickets.get(number)

    @routes.post("/{number}/resolve")
    def resolve(number: int, body: Resolution | None = None) -> Ticket:
        return desk.resolve(number, body.answer if body else "")

    @routes.post("/{number}/resend")
    def resend(number: int) -> Ticket:
        """Posts it to the webhook again. `delivery` says how that went."""
        return desk.deliver(number)

    @routes.post("/{number}/publish")
    def publish(number: int, body: Publication | None = None) -> Ticket:
        """Adds its answer to the knowledge base."""
        return desk.publish(number, body.question if body else "")

    @routes.delete("/{number}", status_code=204)
    def delete(number: int) -> None:
        desk.delete(number)

    return routes
