"""A local HTTP server that can be told to misbehave, on which each service's stand-in is built."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes
    base: str  # the server's own address, for links


@dataclass
class Reply:
    """A dict or list is sent as JSON. With `cut`, the connection breaks after so many bytes."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: int | None = None


CAPTCHA = Reply(b"<html>Are you human?</html>", headers={"Content-Type": "text/html"})
TOO_MANY = Reply({"error": True, "reason": "quota"}, 429, {"Retry-After": "0"})
OVERLOADED = Reply({"error": True, "reason": "overloaded"}, 503)


def file_reply(request, content, cut=None):
    """`content`, or the range of it that was asked for."""
    if "Range" not in request.headers:
        return Reply(content, cut=cut)
    start = int(request.headers["Range"].removeprefix("bytes=").partition("-")[0])
    if content and start >= len(content):
        return Reply(status=416)
    span = f"bytes {start}-{len(content) - 1}/{len(content)}"
    return Reply(content[start:], 206, {"Content-Range": span}, cut)


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        server, parts = self.server, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(parts.query))
        request = Request(self.command, parts.path, query, self.headers, sent, server.url)
        server.requests.append(request)
        reply = (server.faults.pop(0) if server.faults else None) or server.answer
        reply = reply(request) if callable(reply) else reply
        is_file = isinstance(reply.body, bytes)
        body = reply.body if is_file else json.dumps(reply.body).encode()
        kind = "application/octet-stream" if is_file else "application/json"
        self.send_response(reply.status)
        for name, value in (
            {"Content-Type": kind, "Content-Length": len(body)} | reply.headers
        ).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[: reply.cut])

    do_GET = do_POST = do_HEAD = do_DELETE = respond

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(answer):
    """`answer(request)` gives a `Reply`. The server has its `url`, the `requests` so far, and
    `faults`: replies, or functions like `answer`, for the next requests (None: answer as usual)."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.answer, server.requests, server.faults = answer, [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
