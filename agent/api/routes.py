"""The HTTP API: a thin view of the runtime."""

import tempfile
from collections.abc import AsyncIterator, Iterator
from importlib.metadata import version
from typing import IO, Annotated, Any

from fastapi import Depends, FastAPI, Header, Path, Query, Request, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, Field
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from agent.api.conversations import Conversations
from agent.api.crowding import RETRY_SOON, Crowding
from agent.api.knowledge_routes import knowledge_routes
from agent.api.task_routes import task_routes
from agent.api.ticket_routes import ticket_routes
from agent.audio.decoding import MAX_AUDIO_BYTES, BadAudio
from agent.jobs import Job
from agent.pipeline import MAX_TEXT_CHARACTERS
from agent.places import workspace_key
from agent.results import EVENT_STREAM, Finished, State, Transcript, TurnResult
from agent.runtime import Busy, Runtime
from agent.transcribing import transcribe_in_background
from agent.turn_request import TurnRequest
from executors.errors import NotFound, Refused, SaysoError

MAX_JSON_BYTES = 16_000_000
_STATUSES = {Busy: 429, BadAudio: 422, NotFound: 404, Refused: 409, SaysoError: 503}

Id = Annotated[str, Field(min_length=1, max_length=128)]


class Health(BaseModel):
    ok: bool
    app: str = "sayso"
    ready: bool = Field(description="The selected models are loaded and warm.")
    workspace_id: str
    models: dict[str, str]


class TurnOptions(BaseModel):
    session_id: Id
    turn_id: Id | None = Field(default=None, description="Sending an id again repeats nothing.")
    plan_only: bool = False
    confirm: bool = Field(default=True, description="False commits a sure plan without asking.")
    summarize: bool = Field(default=False, description="Summarize the input instead of obeying it.")


class TextTurn(TurnOptions):
    text: str = Field(max_length=MAX_TEXT_CHARACTERS)


class Confirmation(BaseModel):
    session_id: Id
    id: Id
    approve: bool


class UndoRequest(BaseModel):
    session_id: Id
    redo: bool = False


class Interruption(BaseModel):
    session_id: str
    cleared_audio_chunks: int = 0
    state: State = "IDLE"


async def _recording(request: Request) -> AsyncIterator[IO[bytes]]:
    with tempfile.SpooledTemporaryFile(20_000_000) as file:
        async for chunk in request.stream():
            file.write(chunk)
        file.seek(0)
        yield file


async def _request_job() -> AsyncIterator[Job]:
    """For work that, unlike a turn, is of no use once its request has ended."""
    job = Job("", "")
    try:
        yield job
    finally:
        job.cancel()


Recording = Annotated[IO[bytes], Depends(_recording)]
Accept = Annotated[str, Header(description=f"`{EVENT_STREAM}` streams the turn's events.")]
_BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_AUDIO_BODY: dict[str, Any] = {"requestBody": {"required": True, "content": _BINARY}}


def create_api(runtime: Runtime) -> FastAPI:
    api = FastAPIOffline(
        title="Sayso",
        version=version("sayso"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )

    conversations = Conversations(runtime)

    def audio_job(options: Annotated[TurnOptions, Query()], audio: Recording) -> Iterator[Job]:
        job = runtime.submit(TurnRequest(audio=audio, **options.model_dump(exclude_none=True)))
        try:
            yield job
        finally:
            job.wait()  # the turn outlives a client that hangs up, and so must its recording

    @api.get("/health")
    async def health() -> Health:
        engines = runtime.engines
        return Health(
            ok=all(engine.state != "failed" for engine in engines.needed),
            ready=engines.ready,
            workspace_id=workspace_key(runtime.settings),
            models={engine.name: engine.message for engine in engines.all},
        )

    @api.post("/turn", response_model=TurnResult)
    def turn(body: TextTurn, accept: Accept = "") -> Any:
        """Plans a typed request and runs it up to its confirmation."""
        return _respond(runtime.submit(TurnRequest(**body.model_dump(exclude_none=True))), accept)

    @api.post("/turn/audio", response_model=TurnResult, openapi_extra=_AUDIO_BODY)
    def audio_turn(job: Annotated[Job, Depends(audio_job)], accept: Accept = "") -> Any:
        """The same for a recording, in any format that FFmpeg decodes."""
        return _respond(job, accept)

    @api.post("/transcribe", response_model=Transcript, openapi_extra=_AUDIO_BODY)
    def transcribe(
        audio: Recording, job: Annotated[Job, Depends(_request_job)], accept: Accept = ""
    ) -> Any:
        """Writes down a recording and acts on none of it. Without speech, `text` is empty."""
        if EVENT_STREAM not in accept:
            return runtime.transcribe(audio, job)
        transcribe_in_background(runtime, audio, job)
        return _respond(job, accept)

    @api.post("/confirm", response_model=TurnResult)
    def confirm(body: Confirmation, accept: Accept = "") -> Any:
        """Approves or drops what is pending. A stale, repeated or foreign id does nothing."""
        if body.approve and (job := runtime.go_on(body.session_id, body.id)):
            return _respond(job, accept)
        result = runtime.confirm(body.session_id, body.id, approve=body.approve)
        lines = [f"{Finished(result=result).model_dump_json()}\n"]
        return (
            StreamingResponse(lines, media_type=EVENT_STREAM) if EVENT_STREAM in accept else result
        )

    @api.post("/undo")
    def undo(body: UndoRequest) -> TurnResult:
        """Takes back the last change without planning, or with `redo` the last undo."""
        return runtime.submit(TurnRequest.undoing(body.session_id, redo=body.redo)).wait()

    @api.post("/interrupt/{session_id}")
    async def interrupt(session_id: str) -> Interruption:
        """Stops the session's latest turn and its spoken reply. A commit still finishes."""
        if job := runtime.latest_job(session_id):
            job.cancel()
        if not (conversation := conversations.of(session_id)):
            return Interruption(session_id=session_id)
        cleared = conversation.interrupt()
        return Interruption(
            session_id=session_id, cleared_audio_chunks=cleared, state=conversation.state
        )

    @api.websocket("/ws/audio/{session_id}")
    async def converse(
        socket: WebSocket, session_id: Annotated[Id, Path()], push_to_talk: bool = False
    ) -> None:
        await conversations.serve(socket, session_id, push_to_talk=push_to_talk)

    api.include_router(knowledge_routes(runtime))
    api.include_router(ticket_routes(runtime))
    if not runtime.services.is_support:
        api.include_router(task_routes(runtime))

    @api.exception_handler(SaysoError)
    async def explain(_: Request, error: SaysoError) -> JSONResponse:
        status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
        return JSONResponse({"detail": str(error)}, status, RETRY_SOON if status == 429 else None)

    @api.exception_handler(RequestValidationError)
    async def name_the_fault(_: Request, error: RequestValidationError) -> JSONResponse:
        if isinstance(error.body, bytes) and error.body:
            return JSONResponse({"detail": "Send JSON as `Content-Type: application/json`."}, 415)
        # The default echoes the input, which may be huge or not even encodable.
        faults = [{key: fault[key] for key in ("loc", "msg", "type")} for fault in error.errors()]
        return JSONResponse({"detail": faults}, 422)

    api.add_middleware(_limit_bodies)
    api.add_middleware(Crowding)
    return api


def _limit_bodies(app: ASGIApp) -> ASGIApp:
    for_audio = RequestBodyLimitMiddleware(app, max_body_size=MAX_AUDIO_BYTES)
    for_json = RequestBodyLimitMiddleware(app, max_body_size=MAX_JSON_BYTES)

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        is_audio = scope.get("path", "").endswith(("/audio", "/transcribe"))
        await (for_audio if is_audio else for_json)(scope, receive, send)

    return limited


def _respond(job: Job, accept: str) -> TurnResult | StreamingResponse:
    if EVENT_STREAM in accept:
        return StreamingResponse(_event_lines(job), media_type=EVENT_STREAM)
    return job.wait()


def _event_lines(job: Job) -> Iterator[str]:
    for batch in job.follow():
        yield "".join(f"{event.model_dump_json()}\n" for event in batch)
