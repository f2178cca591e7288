"""Follow a guide as its reader would. `python -m tests.support.guides PAGE FOLDER` does so on real models.

The fenced blocks of a page are its steps:

- A block with `title="NAME"` is a file to save. If its language is `diff`, it is an edit to that file.
- Each line of an `sh` block is a command. It must exit with 0, or with N if a comment says `exit code N`.
- A command with `--port N` is a server. It gets a free port, which later commands use in place of N.
"""

import os
import re
import shlex
import socket
import subprocess
import sys
import time
import tomllib
from contextlib import ExitStack, chdir, suppress
from pathlib import Path
from unittest.mock import patch

from tests.support.ports import free_port

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r'^ *```(\w*)(?: title="(.+?)")?\n(.*?)^ *```', re.DOTALL | re.MULTILINE)
EXIT_CODE = re.compile(r"#.*(?:exit code|退出码) (\d)")
PORT = re.compile(r"(?:(?<=--port )|(?<=:))\d{4}\b")

ONLY_SHOWN = ("text", "console", "yaml", "toml")
TIMEOUT = 120


class Reader:
    """`cli` runs promptboard's own commands, and `models` maps each model of the page to its stand-in."""

    def __init__(self, cli=None, models=None):
        self.cli, self.models = cli, models or {}
        self.ports = {}

    def follow(self, page: Path):
        """Yields each command with its result."""
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        with patch.dict(os.environ, PATH=path), chdir(Path.cwd()), ExitStack() as self.servers:
            for language, name, text in BLOCK.findall(page.read_text("utf-8")):
                if name:
                    self.save(Path(name), _edited(Path(name), text) if language == "diff" else text)
                elif language == "sh":
                    for line in text.replace("\\\n", "").splitlines():
                        if done := self.run(line):
                            yield line, done
                else:
                    assert language in ONLY_SHOWN, f"A block in {language!r} would not be run."

    def save(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.with_stand_ins(text), "utf-8")

    def with_stand_ins(self, text):
        for name, stand_in in self.models.items():
            text = text.replace(name, stand_in)
        return text

    def with_free_ports(self, line):
        return PORT.sub(lambda port: str(self.ports.get(port[0], port[0])), line)

    def run(self, line):
        line = self.with_stand_ins(line)
        match shlex.split(line, comments=True):
            case []:
                return None
            case ["pip", "install", *packages]:
                return _check_extras(packages)
            case ["export", *settings]:
                return os.environ.update(each.split("=", 1) for each in settings)
            case ["cd", folder]:
                return os.chdir(folder)
            case words if "--port" in words:
                return self.serve(line, words[words.index("--port") + 1])
            case ["promptboard", *words] if self.cli:
                done = self.cli(*words)
            case _:
                command, limit = self.with_free_ports(line), TIMEOUT if self.models else None
                done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=limit)
        expected = int(found[1]) if (found := EXIT_CODE.search(line)) else 0
        assert done.returncode == expected, f"{line}: exit code {done.returncode}\n{done.stdout}{done.stderr}"
        if line.startswith("promptboard init"):
            for path in Path().rglob("*.py"):
                self.save(path, path.read_text("utf-8"))
        return done

    def serve(self, line, written_port):
        port = self.ports[written_port] = free_port()
        server = subprocess.Popen(shlex.split(self.with_free_ports(line), comments=True))
        self.servers.enter_context(server)
        self.servers.callback(server.terminate)
        deadline = time.monotonic() + TIMEOUT
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                return
            time.sleep(0.05)
        raise AssertionError(f"{line} does not listen. Its exit code is {server.returncode}.")


def _edited(path, diff):
    text = path.read_text("utf-8")
    for hunk in re.split(r"(?m)^@@.*\n", diff):
        lines = hunk.splitlines()
        old, new = ("".join(f"{e[1:]}\n" for e in lines if not e.startswith(mark)) for mark in "+-")
        assert not lines or text.count(old) == 1, f"{path} does not have this once:\n{old}"
        text = text.replace(old, new, 1)
    return text


def _check_extras(packages):
    """The tests' own environment has the packages already."""
    known = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for extras in re.findall(r"promptboard\[(.*?)\]", " ".join(packages)):
        assert set(extras.split(",")) <= known.keys(), extras


if __name__ == "__main__":
    page, folder = (Path(each).absolute() for each in sys.argv[1:])
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    for line, done in Reader().follow(page):
        print(f"$ {line}\n{done.stderr}{done.stdout}", flush=True)
