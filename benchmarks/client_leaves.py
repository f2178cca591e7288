"""How long a model's stream stays open after the web client has left: python benchmarks/client_leaves.py

A provider on loopback sends tokens as fast as they are read, for at most 20 s. It needs uvicorn and gunicorn.
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx2

APP = '''
import fastapi, flask
import promptboard as pb

@pb.prompt(model="openai:m")
def chat(message: str, history: pb.History) -> str:
    """Chat."""

plain, wrapped, wsgi = fastapi.FastAPI(), fastapi.FastAPI(), flask.Flask("app")
plain.include_router(pb.web.router(chat))
wrapped.include_router(pb.web.router(chat))
wrapped.middleware("http")(lambda request, answer: answer(request))
wsgi.register_blueprint(pb.web.blueprint(chat))
'''
SERVERS = {
    "FastAPI, uvicorn": "uvicorn app:plain --fd {}",
    "FastAPI with HTTP middleware, uvicorn": "uvicorn app:wrapped --fd {}",
    "Flask, gunicorn with threads": "gunicorn app:wsgi --threads 4 --bind fd://{}",
}
# The seconds for which the client reads before it leaves.
STAYS = (0, 0.3, 0.3, 1, 3)
TOKEN = f"data: {json.dumps({'choices': [{'index': 0, 'delta': {'content': 'word '}}]})}\n\n".encode()


def provide(listener: socket.socket) -> float:
    """Answer one request, and return the time at which its reader hung up."""
    connection, _ = listener.accept()
    with connection, suppress(OSError):
        connection.settimeout(20)
        connection.recv(65536)
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n")
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline:
            connection.sendall(TOKEN * 100)
    return time.monotonic()


def leave(port: int, stay: float) -> float:
    url, first = f"http://127.0.0.1:{port}/chat", None
    with httpx2.stream("POST", url, json={"message": "Hi"}, timeout=60, trust_env=False) as response:
        for piece in response.iter_raw():
            if b"word" in piece:
                first = first or time.monotonic()
                if time.monotonic() - first >= stay:
                    break
    return time.monotonic()


def delays(command: str, provider: socket.socket, folder: str) -> list[float]:
    url, found = f"http://127.0.0.1:{provider.getsockname()[1]}/v1", []
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        server = subprocess.Popen(
            [sys.executable, "-m", *command.format(listener.fileno()).split(), "--log-level", "error"],
            cwd=folder,
            env=os.environ | {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"},
            pass_fds=[listener.fileno()],
        )
        try:
            for stay in STAYS:
                hung_up = pool.submit(provide, provider)
                left = leave(listener.getsockname()[1], stay)
                found.append(hung_up.result() - left)
        finally:
            server.terminate()
            server.wait()
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as provider:
        provider.settimeout(60)
        Path(folder, "app.py").write_text(APP)
        for name, command in SERVERS.items():
            seconds = delays(command, provider, folder)
            print(f"{name}: median {statistics.median(seconds):.2f} s, longest {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
