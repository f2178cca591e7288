"""A model server on loopback whose answers a test decides."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """An answer given byte for byte. With no status, the connection is dropped."""

    status: int | None
    body: object = ""
    headers: dict = field(default_factory=dict)


def completion(text, finish="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text, **message},
    }
    return {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}


def failure(status, message="failed", code=None, **headers):
    named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return Raw(status, {"error": {"message": message, "code": code}}, named)


def asked(body):
    return body["messages"][-1]["content"]


class ScriptedServer(ThreadingHTTPServer):
    """`answer` maps a request's body to text, a JSON object or a Raw."""

    request_queue_size = 256

    def __init__(self, handler=None):
        super().__init__(("127.0.0.1", 0), handler or _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.bodies, self.headers, self.raw = [], [], []
        self.answer = lambda body: "ok"
        # In `answer`, `current.path` is the request's.
        self.current = threading.local()

    def script(self, *answers):
        queue = list(answers)
        self.answer = lambda body: queue.pop(0) if len(queue) > 1 else queue[0]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # Tests hang up on purpose.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.raw.append(raw)
        self.server.headers.append(self.headers)
        self.server.bodies.append(body := json.loads(raw))
        self.server.current.path = self.path
        answer = self.server.answer(body)
        if not isinstance(answer, Raw):
            answer = Raw(200, completion(answer) if isinstance(answer, str) else answer)
        self.reply(answer)

    def reply(self, answer):
        if answer.status is None:
            self.close_connection = True
            return
        data = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        self.send_response(answer.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **answer.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
