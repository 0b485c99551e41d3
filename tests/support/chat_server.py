"""A real OpenAI-compatible server on loopback, scripted by a function of the request.

with chat_server(lambda request: "对" if "判断" in request.prompt else error(500)) as server:
    ...  # server.url is the base URL, and server.requests holds what it was sent
"""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

PROMPT_TOKENS, COMPLETION_TOKENS = 100, 10  # the usage that every completion reports


@dataclass(frozen=True)
class Request:
    number: int  # 1 for the first to arrive
    path: str
    headers: dict  # names in lower case
    body: dict

    @property
    def model(self):
        return self.body.get("model")

    @property
    def prompt(self):
        """The text of all messages, or the prompt of a plain completion."""
        if "messages" in self.body:
            return "\n".join(message["content"] for message in self.body["messages"])
        return self.body["prompt"]

    @property
    def key(self):
        return self.headers.get("authorization", "").removeprefix("Bearer").strip()


@dataclass(frozen=True)
class Response:
    """What a script returns. A plain string stands for Response(text)."""

    text: str | None = None
    finish_reason: str | None = "stop"
    message: dict = field(default_factory=dict)  # more fields, such as reasoning_content
    model: str | None = None  # the name that the server gives its model
    tokens: int = COMPLETION_TOKENS
    status: int = 200
    body: object = None  # replaces the completion: str as HTML, bytes as is, all else as JSON
    headers: dict = field(default_factory=dict)
    delay: float = 0  # seconds; it ends early when the server stops
    pause: float = 0  # seconds before each event of a stream
    drop: bool = False  # close the connection without a reply
    torn: bool = False  # close it halfway through the body
    keep_alive: bytes = b""  # is sent again and again after the status line


def error(status, code=None, message="The request failed.", **response_fields):
    """An error in OpenAI's shape."""
    body = {"error": {"message": message, "type": code, "param": None, "code": code}}
    return Response(status=status, body=body, **response_fields)


def stream(*events, **response_fields):
    """Server-sent events. Text is sent as it is, and anything else as JSON data."""
    lines = (
        e if isinstance(e, str) else f"data: {json.dumps(e, ensure_ascii=False)}" for e in events
    )
    body = "".join(f"{line}\n\n" for line in lines).encode()
    return Response(body=body, headers={"Content-Type": "text/event-stream"}, **response_fields)


def delta(finish_reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


def unused_url():
    """A base URL on loopback at which nothing listens."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}/v1"


def _completion(request, response):
    choice = {"index": 0, "finish_reason": response.finish_reason}
    if "messages" in request.body:
        choice["message"] = {"role": "assistant", "content": response.text, **response.message}
    else:
        choice["text"] = response.text
    return {
        "id": f"completion-{request.number}",
        "object": "chat.completion" if "message" in choice else "text_completion",
        "created": 0,
        "model": response.model,
        "choices": [choice],
        "usage": {
            "prompt_tokens": PROMPT_TOKENS,
            "completion_tokens": response.tokens,
            "total_tokens": PROMPT_TOKENS + response.tokens,
        },
    }


def _streamed(request, response):
    """The completion, a character to an event."""
    whole = _completion(request, response)
    fields = {**response.message, "content": response.text or ""}
    events = [delta(**{name: letter}) for name, text in fields.items() for letter in text]
    events.append(delta(response.finish_reason) | {"model": response.model})
    if request.body.get("stream_options", {}).get("include_usage"):
        events.append({"choices": [], "usage": whole["usage"]})
    return stream(*events, "data: [DONE]", torn=response.torn, pause=response.pause)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # clients time out, and are killed
            super().handle()

    def do_GET(self):
        # Like some real servers, this one has no /models.
        self._send(error(404, message="Not found"))

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        content = self.rfile.read(length)
        if len(content) < length:
            raise ConnectionResetError
        if not urlsplit(self.path).path.endswith(self.server.endpoints):
            self.do_GET()
            return
        with self.server.serving(self.path, self.headers, json.loads(content)) as request:
            response = self.server.script(request)
            if not isinstance(response, Response):
                response = Response(response)
            self.server.stopping.wait(response.delay)
        self._send(response, request)

    def _send(self, response, request=None):
        self.close_connection |= response.drop or response.torn
        if response.drop:
            return
        if response.keep_alive:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n")
            while not self.server.stopping.wait(0.02):
                self.wfile.write(response.keep_alive)
            return
        if response.body is None and request.body.get("stream"):
            response = _streamed(request, response)
        body = _completion(request, response) if response.body is None else response.body
        kind = "text/html" if isinstance(body, str) else "application/json"
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(response.status)
        headers = {"Content-Type": kind, "Content-Length": len(body), **response.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        body = body[: len(body) // 2] if response.torn else body
        for piece in body.splitlines(keepends=True) if response.pause else [body]:
            self.server.stopping.wait(response.pause if piece.strip() else 0)
            self.wfile.write(piece)

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 256
    endpoints = ("/v1/chat/completions", "/v1/completions")  # how the paths that it serves end

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script  # may be replaced while the server runs
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.most_at_once = 0
        self.stopping = threading.Event()
        self._in_flight = 0
        self._lock = threading.Lock()

    @contextmanager
    def serving(self, path, headers, body):
        with self._lock:
            headers = {name.lower(): value for name, value in headers.items()}
            request = Request(len(self.requests) + 1, path, headers, body)
            self.requests.append(request)
            self._in_flight += 1
            self.most_at_once = max(self.most_at_once, self._in_flight)
        try:
            yield request
        finally:
            with self._lock:
                self._in_flight -= 1


@contextmanager
def chat_server(script, tls=None):
    """Serve `script(request) -> str | Response` until the block ends."""
    with ChatServer(script) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http", "https")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()
