"""The routes of the coding agent's tasks. A turn starts one."""

from fastapi import APIRouter
from pydantic import BaseModel

from agent.outside.tasks import TaskEvent
from agent.runtime import Runtime
from executors.task import Task


class PermissionAnswer(BaseModel):
    id: str
    option_id: str


class Settlement(BaseModel):
    approve: bool


def task_routes(runtime: Runtime) -> APIRouter:
    routes, tasks = APIRouter(prefix="/tasks"), runtime.tasks

    @routes.get("")
    def newest(session_id: str = "") -> list[Task]:
        """The latest hundred, newest first."""
        return tasks.store.newest(session_id)

    @routes.get("/events")
    def events(after: int = 0, session_id: str = "") -> list[TaskEvent]:
        """Those whose `number` is above `after`. Numbers start anew with the server."""
        return tasks.events_after(after, session_id)

    @routes.get("/{number}")
    def task(number: int) -> Task:
        return tasks.store.get(number)

    @routes.post("/{number}/cancel")
    def cancel(number: int) -> Task:
        """Tells it to stop. Its status changes once it has."""
        return tasks.cancel(number)

    @routes.post("/{number}/permission")
    def permit(number: int, body: PermissionAnswer) -> Task:
        return tasks.permit(number, body.id, body.option_id)

    @routes.post("/{number}/confirm")
    def confirm(number: int, body: Settlement) -> Task:
        """Commits or discards its changes."""
        return tasks.settle(number, approve=body.approve)

    return routes
