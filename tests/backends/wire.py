"""A loopback server that speaks each service's wire format, and fails as it is told to."""

import email.policy
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "secret-Zq81TestKeyOfNoValue"
PREFIXES = {"openai": "/v1", "groq": "/openai/v1", "anthropic": "/v1", "ollama": "/api"}
ENDINGS = {
    "anthropic": {"stop": "end_turn", "length": "max_tokens"},
    "groq": {"refusal": "content_filter"},
}


@dataclass
class Says:
    text: str
    ending: str = "stop"
    """Also `length` or `refusal`; or with no last event, `closed`, `dropped` or `stalled`."""
    language: str = "english"
    gate: threading.Event | None = None
    """Holds back everything after the first piece."""


@dataclass
class Fails:
    status: int
    message: str = "Something went wrong"
    headers: dict = field(default_factory=dict)


class Stalls:
    """Takes the request and sends nothing."""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict


class Wire(ThreadingHTTPServer):
    """Gives `replies` in turn to requests for text or a transcript, and repeats the last."""

    def __init__(self, name):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.name = name
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = [Says("Hello there.")]
        self.models = ["big-model"]
        self.listing_fault = None
        self.facts = {"general.parameter_count": 8_000_000_000, "llama.context_length": 8192}
        self.requests = []
        self.asked = []
        self.was_asked = threading.Event()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def settings(self):
        if self.name == "ollama":
            return {"ollama_host": self.url, "ollama_api_key": KEY, "ollama_model": "big-model"}
        url = self.url + "/v1" * (self.name == "openai")
        return {f"{self.name}_base_url": url, f"{self.name}_api_key": KEY}

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up in the middle on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        wire, route = self.server, self._route({})
        if wire.listing_fault:
            self._fail(wire.listing_fault)
        elif route == "/tags":
            self._json({"models": [{"name": name, "model": name} for name in wire.models]})
        elif route == "/models":
            data = [{"id": name, "object": "model", "lifecycle": "active"} for name in wire.models]
            self._json({"object": "list", "data": data, "has_more": False})
        else:
            self._fail(Fails(404, "No such route"))

    def do_POST(self):
        wire, body = self.server, self._body()
        route = self._route(body)
        if route == "/show":
            facts = {"general.architecture": "llama", **wire.facts}
            return self._json({"model_info": facts, "capabilities": ["completion"]})
        if route == "/generate":
            return self._json({"response": "", "done": True, "done_reason": "load"})
        if route not in ("/chat/completions", "/messages", "/chat", "/audio/transcriptions"):
            return self._fail(Fails(404, "No such route"))
        wire.asked.append(wire.requests[-1])
        wire.was_asked.set()
        reply = wire.replies.pop(0) if len(wire.replies) > 1 else wire.replies[0]
        if isinstance(reply, Stalls):
            return wire.closing.wait()
        if isinstance(reply, Fails):
            return self._fail(reply)
        if route == "/audio/transcriptions":
            return self._transcript(reply)
        if not body["stream"]:
            choice = {"message": {"content": reply.text}, "finish_reason": reply.ending}
            return self._json({"object": "chat.completion", "choices": [choice]})
        return self._stream(reply)

    def _route(self, body):
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Request(self.path, headers, body))
        return self.path.partition("?")[0].removeprefix(PREFIXES[self.server.name])

    def _body(self):
        data, kind = (
            self.rfile.read(int(self.headers["Content-Length"])),
            self.headers["Content-Type"],
        )
        if not kind.startswith("multipart/"):
            return json.loads(data)
        form = f"Content-Type: {kind}\r\n\r\n".encode() + data
        fields = {}
        for part in email.message_from_bytes(form, policy=email.policy.HTTP).iter_parts():
            name, value = (
                part.get_param("name", header="content-disposition"),
                part.get_payload(decode=True),
            )
            if part.get_filename():
                fields[name] = part.get_filename(), value
            else:
                fields.setdefault(name, []).append(value.decode())
        return fields

    def _json(self, value, status=200, headers=(), missing_bytes=0):
        data = json.dumps(value).encode()
        self._begin(status, "application/json", {"Content-Length": len(data), **dict(headers)})
        self.wfile.write(data[: len(data) - missing_bytes])

    def _begin(self, status, kind, headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Connection": "close", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _fail(self, fault):
        error = {"type": "api_error", "message": fault.message}
        shapes = {
            "ollama": {"error": fault.message},
            "anthropic": {"type": "error", "error": error},
        }
        self._json(shapes.get(self.server.name, {"error": error}), fault.status, fault.headers)

    def _transcript(self, reply):
        language = {"language": reply.language.title()}
        if self.server.name == "openai":
            language = {"languages": [{"code": reply.language[:2]}]}
        self._json({"text": reply.text, **language}, missing_bytes=5 * (reply.ending == "dropped"))

    def _stream(self, reply):
        name = self.server.name
        kind = "application/x-ndjson" if name == "ollama" else "text/event-stream"
        self._begin(200, kind, {"Transfer-Encoding": "chunked"})
        opening, piece, closing = {"anthropic": _MESSAGES, "ollama": _OLLAMA}.get(name, _CHAT)
        self._chunk(opening)
        for at in range(0, len(reply.text), 8):
            self._chunk(piece(reply.text[at : at + 8]))
            if reply.gate:
                reply.gate.wait(30)
        if reply.ending == "stalled":
            while not self.server.closing.wait(0.02):
                self._chunk("" if name == "ollama" else ": keep-alive\n\n")
        elif (name, reply.ending) == ("openai", "refusal"):
            self._chunk(_chat_event({"refusal": "I can't help with that."}) + closing("stop"))
        elif reply.ending not in ("closed", "dropped"):
            self._chunk(closing(ENDINGS.get(name, {}).get(reply.ending, reply.ending)))
        if reply.ending != "dropped":
            self.wfile.write(b"0\r\n\r\n")

    def _chunk(self, text):
        if data := text.encode():
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def _chat_event(delta, ending=None):
    choice = {"index": 0, "delta": delta, "finish_reason": ending}
    chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "choices": [choice]}
    return f"data: {json.dumps(chunk)}\n\n"


def _message_event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _ollama_line(text, **fields):
    return json.dumps({"message": {"role": "assistant", "content": text}, **fields}) + "\n"


# Each format opens with reasoning, which is no part of the answer.
_CHAT = (
    _chat_event({"role": "assistant", "reasoning": "Let me see."}),
    lambda text: _chat_event({"content": text}),
    lambda ending: _chat_event({}, ending) + "data: [DONE]\n\n",
)
_MESSAGES = (
    _message_event("message_start", message={"id": "1", "role": "assistant", "content": []})
    + _message_event("content_block_start", index=0, content_block={"type": "thinking"})
    + _message_event(
        "content_block_delta", index=0, delta={"type": "thinking_delta", "thinking": "Let me see."}
    )
    + _message_event("content_block_stop", index=0)
    + _message_event("content_block_start", index=1, content_block={"type": "text", "text": ""}),
    lambda text: _message_event(
        "content_block_delta", index=1, delta={"type": "text_delta", "text": text}
    ),
    lambda ending: (
        _message_event("content_block_stop", index=1)
        + _message_event("message_delta", delta={"stop_reason": ending}, usage={"output_tokens": 1})
        + _message_event("message_stop")
    ),
)
_OLLAMA = (
    json.dumps({"message": {"role": "assistant", "thinking": "Let me see."}, "done": False}) + "\n",
    lambda text: _ollama_line(text, done=False),
    lambda ending: _ollama_line("", done=True, done_reason=ending),
)
