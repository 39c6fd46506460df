"""Runs the coding agent's tasks in the background, and keeps their results for the user."""

import os
import shlex
import shutil
import threading
import time
from collections import deque
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from agent.outside.background import Background, first_cause
from agent.places import state_folder
from agent.settings import Settings, given_variables
from agent.store.tasks import TaskStore
from executors.errors import Refused, SaysoError
from executors.journal import Journal, check_undoable
from executors.preview import describe, preview
from executors.running.programs import packages_in
from executors.scratch import Scratch
from executors.stage import Stage
from executors.task import Task
from executors.workspace import Workspace

if TYPE_CHECKING:
    from agent.outside.acp_run import AgentRun

MOST_AT_ONCE = 4
KEPT_EVENTS = 500
_EVENT_TYPES = {"running": "task.running", "ready": "task.completed", "done": "task.completed"}


class TaskEvent(BaseModel):
    type: str
    number: int
    task: Task


class Tasks:
    def __init__(
        self, settings: Settings, workspace: Workspace, journal: Journal, background: Background
    ) -> None:
        self.store = TaskStore(state_folder(settings) / "tasks.db")
        self.outlives_turns = True
        """False in a command that ends with its turn."""
        self.last_event = 0
        self._settings = settings
        self._workspace = workspace
        self._journal = journal
        self._background = background
        self._runs: dict[int, AgentRun] = {}
        self._events: deque[TaskEvent] = deque(maxlen=KEPT_EVENTS)
        self._lock = threading.RLock()
        self._settling = threading.Lock()

    def command(self) -> list[str]:
        """Refuses if no task can be started now."""
        if not self._settings.agent:
            raise Refused(
                "No coding agent is set up. Set SAYSO_AGENT to an ACP agent's command.",
                "还没有设置编程代理。请把 SAYSO_AGENT 设为启动 ACP 代理的命令。",
            )
        if not self.outlives_turns:
            raise Refused(
                "A task needs a running server. Start `sayso` first.",
                "任务需要服务器在运行，请先启动 `sayso`。",
            )
        if len(self._runs) >= MOST_AT_ONCE:
            raise Refused(
                f"{MOST_AT_ONCE} tasks are running already.",
                f"已经有 {MOST_AT_ONCE} 个任务在进行。",
            )
        return [it.strip('"') for it in shlex.split(self._settings.agent, posix=os.name != "nt")]

    def start(self, session_id: str, request: str) -> Task:
        from agent.outside.acp_run import AgentRun

        with self._lock:
            command = self.command()
            task = self.store.add(
                Task(id=0, session_id=session_id, request=request, created=time.time())
            )
            self._runs[task.id] = AgentRun(partial(self._change, task.id))
            self._change(task.id, status="running")
        self._background.start(partial(self._work, task, command))
        return task

    def cancel(self, number: int) -> Task:
        task = self.store.get(number)
        if run := self._runs.get(number):
            self._background.start(run.stop)
        return task

    def permit(self, number: int, permission_id: str, option_id: str) -> Task:
        with self._lock:
            asked, run = self.store.get(number).permission, self._runs.get(number)
            if not (run and asked and asked.id == permission_id):
                raise Refused("That request is no longer waiting.")
            if option_id not in [option.id for option in asked.options]:
                raise Refused("That is none of the request's options.")
            task = self._change(number, permission=None)
        self._background.start(partial(run.answer, option_id))
        return task

    def settle(self, number: int, *, approve: bool) -> Task:
        """Commits exactly the changes that were shown, or discards them."""
        with self._settling:
            task = self.store.get(number)
            if task.status not in (("ready",) if approve else ("ready", "failed", "interrupted")):
                raise Refused(f"Task {number} has no changes that wait.")
            commit_id = None
            if approve:
                if preview(stage := self._staged(number)) != task.changes:
                    raise Refused(
                        f"The copy in {self._folder(number)} has changed since it was shown."
                    )
                commit_id = self._journal.commit(
                    stage, task.session_id, describe(task.changes, done=True)
                )
            task = self._change(
                number, status="applied" if approve else "discarded", commit_id=commit_id
            )
        self._remove_copy(number)
        return task

    def delete_session(self, session_id: str) -> None:
        """Those that run or wait for the user stay."""
        for task in self.store.newest(session_id, -1):
            if task.status not in ("running", "ready"):
                self.store.delete(task.id)
                self._remove_copy(task.id)

    def events_after(self, number: int, session_id: str = "") -> list[TaskEvent]:
        with self._lock:
            return [
                it
                for it in self._events
                if it.number > number and session_id in ("", it.task.session_id)
            ]

    def close(self) -> None:
        """After the background loop has stopped."""
        for number in list(self._runs):
            self._change(number, status="interrupted", permission=None)
        self.store.close()

    async def _work(self, task: Task, command: list[str]) -> None:
        from anyio import to_thread

        folder = self._folder(task.id)
        scratch, variables = Scratch(folder), given_variables()[0]
        passed = {
            name: variables[name]
            for name in self._settings.agent_env.replace(",", " ").split()
            if name in variables
        }
        ending: dict[str, Any] = {}
        try:
            await to_thread.run_sync(
                scratch.fill, self._workspace, packages_in(self._workspace.root)
            )
            try:
                if not await self._runs[task.id].run(command, passed, scratch.files, task.request):
                    ending["status"] = "cancelled"
            except SaysoError as error:  # what it had done by then may still be of use
                ending["error"] = str(error)
            if "status" not in ending:
                changes = await to_thread.run_sync(lambda: preview(self._staged(task.id)))
                ending |= {
                    "status": "ready" if changes else "failed" if ending else "done",
                    "changes": changes,
                }
            if ending["status"] != "ready":
                await to_thread.run_sync(self._remove_copy, task.id)
        except Exception as error:
            kept = f" The agent's copy is kept in {scratch.files}." * scratch.files.exists()
            ending = {"status": "failed", "error": first_cause(error) + kept}
        with self._lock:
            del self._runs[task.id]
            self._change(task.id, permission=None, activity="", **ending)

    def _staged(self, number: int) -> Stage:
        Scratch(self._folder(number)).stage_changes(stage := Stage(self._workspace))
        check_undoable(stage)
        return stage

    def _remove_copy(self, number: int) -> None:
        shutil.rmtree(self._folder(number), ignore_errors=True)

    def _folder(self, number: int) -> Path:
        return state_folder(self._settings) / "tasks" / str(number)

    def _change(self, number: int, **fields: Any) -> Task:
        kind = "task.progress"
        if status := fields.get("status"):
            kind = _EVENT_TYPES.get(status, f"task.{status}")
        elif "permission" in fields:
            kind = f"task.permission.{'requested' if fields['permission'] else 'resolved'}"
        with self._lock:
            self.store.save(task := self.store.get(number).model_copy(update=fields))
            # Each event carries the whole task, so of a run of progress the last is enough.
            last = self._events[-1] if self._events else None
            if last and last.task.id == number and last.type == kind == "task.progress":
                self._events.pop()
            self.last_event += 1
            self._events.append(TaskEvent(type=kind, number=self.last_event, task=task))
        return task
