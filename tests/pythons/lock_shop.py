"""Lock every suite of shop.py with the promptboard on the path: python -m tests.pythons.lock_shop FILE.

FILE gets the lock and every request. Those in locks/ are from release 0.1.0, and are never rewritten.
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import promptboard as pb
from tests.support.scripted_server import ScriptedServer

SHOP = Path(__file__).with_name("shop.py")


def answer(body):
    return "{}" if "response_format" in body else "Fine."


def lock_shop(server):
    """In the working folder. Gives each suite's requests."""
    shutil.copy(SHOP, ".")
    sys.modules.pop("shop", None)  # Other tests have a module of that name.
    sys.path.insert(0, str(Path.cwd()))
    import shop

    server.answer, requests = answer, {}
    for name in shop.SUITES:
        server.bodies.clear()
        run = pb.lock(f"shop.py:{name}_suite", fresh=True)
        assert run.verdict == "pass", (name, run.trials)
        requests[name] = list(server.bodies)
    return requests


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder), ScriptedServer() as server:
        os.environ |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"}
        Path("promptboard.lock").write_text('{"version": 1, "prompts": {}}')
        written = {"requests": lock_shop(server), "lock": json.loads(Path("promptboard.lock").read_bytes())}
    Path(sys.argv[1]).write_text(json.dumps(written, ensure_ascii=False) + "\n", "utf-8")
