"""The CPU of a call with many optional sections under a budget, and of a call in a new event loop.

    python benchmarks/call_overhead.py

The server runs in another process, on loopback, so it is not counted.
"""

import asyncio
import json
import multiprocessing
import statistics
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import promptboard as pb

ROUNDS, CALLS = 7, 50
REPLY = json.dumps({"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]}).encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, *_):
        pass


def measure(label, work, calls=1):
    times = []
    for _ in range(ROUNDS):
        started = time.process_time()
        work()
        times.append((time.process_time() - started) / calls * 1000)
    print(f"{label:<34}{statistics.median(times):9.1f} ms ({min(times):.1f} to {max(times):.1f})", flush=True)


def event_loops(model):
    @pb.prompt(model=model)
    async def ask(question: str) -> str:
        """Answer."""

    async def calls(count):
        for _ in range(count):
            await ask("Where is my parcel?")

    asyncio.run(calls(1))
    measure("A call in one loop", lambda: asyncio.run(calls(CALLS)), CALLS)
    measure("A call in its own asyncio.run", lambda: [asyncio.run(calls(1)) for _ in range(CALLS)], CALLS)


def optional_sections(model, count):
    sections = [pb.Section(f"s{n}", f"Fact {n}. " * 20, priority=n) for n in range(count)]

    @pb.prompt(model=model, sections=sections, budget=2000)
    def ask(question: str) -> str:
        """Answer."""

    dropped = len(ask.run("Where is my parcel?").left_out)
    measure(f"{count} sections, {dropped} dropped", lambda: ask("Where is my parcel?"))


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    served = pb.Model("m", base_url=f"http://127.0.0.1:{server.server_port}/v1")
    event_loops(served)
    for sections in (200, 2000):
        optional_sections(served, sections)
