"""promptboard beside its peers, on one loopback server. Every answer is checked.

    python benchmarks/speed/run.py [PART ...] [--rounds 3] [--peers FOLDER]

Each peer is installed from PyPI into its own environment. The contenders take turns in each round, and a
figure is the median of the rounds. The exit code is 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from functools import cache
from pathlib import Path
from statistics import median

import job

HERE = Path(__file__).resolve().parent
PEERS = {
    "instructor": ["instructor"],
    "dspy": ["dspy"],
    "pydantic_ai": ["pydantic-ai-slim[openai]", "pydantic-evals"],
    "inspect": ["inspect-ai", "openai"],
    "tokenizers": ["tokenizers", "tokenizers<1"],
}
CALLERS = ("instructor", "dspy", "pydantic_ai")
COUNT_TOKENS = """import json, sys, tokenizers
count = tokenizers.Tokenizer.from_pretrained("openai-community/gpt2")
print(json.dumps([len(count.encode(text).ids) for text in json.loads(sys.argv[1])]))"""
# Everyone runs from cached bytecode, as installed packages do.
UNSET = ("PROMPTBOARD_", "PYTHONDONTWRITEBYTECODE")
missed = []


@cache
def python_of(name: str) -> str:
    if name not in PEERS:
        return sys.executable
    python = given.peers.absolute() / name / "bin" / "python"
    if not (done := python.parents[1] / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS[name]], check=True)
        done.touch()
    show = "import importlib.metadata as m, sys; print(' ', sys.argv[1], m.version(sys.argv[1]))"
    subprocess.run([python, "-c", show, PEERS[name][0].partition("[")[0]], check=True)
    return str(python)


def process(command: list, folder: str | None = None, **variables: str) -> dict:
    """Its whole CPU and wall seconds, its peak MB, and what it printed."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as errors:
        kept = {key: value for key, value in os.environ.items() if not key.startswith(UNSET)}
        environment, start = kept | {"DSPY_CACHEDIR": scratch} | variables, time.perf_counter()
        child = subprocess.Popen(
            command, cwd=folder or scratch, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True
        )
        printed, (_, status, usage) = child.stdout.read(), os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            raise SystemExit(f"{command} failed:\n{errors.read()[-3000:]}")
    spent = {"cpu": usage.ru_utime + usage.ru_stime, "wall": time.perf_counter() - start}
    return spent | {"mb": usage.ru_maxrss / 1024, "printed": printed}


def contend(name: str, mode: str, count: int) -> dict:
    url = f"{address}/{'slow' if mode == 'slow' else 'v1'}"
    whole = process([python_of(name), HERE / f"with_{name}.py", mode, url, str(count)])
    return whole if mode == "eval" else json.loads(whole["printed"].splitlines()[-1])


def medians(names, measure, rounds: int = 0) -> dict:
    results = [{name: measure(name) for name in names} for _ in range(rounds or given.rounds)]
    keys = results[0][names[0]].keys() - {"printed"}
    return {name: {key: median(each[name][key] for each in results) for key in keys} for name in names}


def target(what: str, value: float, most: float) -> None:
    print(f"  {what}: {value:.2f}, target at most {most:g}{'' if value <= most else '  MISSED'}", flush=True)
    missed.extend([what] * (value > most))


def calls() -> None:
    for mode, title in (("one", "one at a time"), ("many", "64 at a time")):
        found = medians(("promptboard", "sdk", *CALLERS), lambda name, mode=mode: contend(name, mode, 1000))
        cpu = {name: each["cpu"] for name, each in found.items()}
        print(f"CPU ms a typed call, {title}:", ", ".join(f"{name} {ms:.2f}" for name, ms in cpu.items()))
        target(f"of the fastest peer, {title}", cpu["promptboard"] / min(map(cpu.get, CALLERS)), 0.7)
        target(f"of the SDK, {title}", cpu["promptboard"] / cpu["sdk"], 1.1)


def tracing() -> None:
    more = medians(["promptboard"], lambda name: contend(name, "traced", 1500))["promptboard"]
    print(f"Tracing: {more['cpu'] * 1000:.2f} ms more CPU a call, with the thread that writes")
    target("ms more that the median call takes", more["wall"] * 1000, 0.2)


def evaluation() -> None:
    for name in ("promptboard", "dspy", "pydantic_ai", "inspect"):
        contend(name, "eval", 3)  # To write its bytecode.
    found = medians(
        ("promptboard", "dspy", "pydantic_ai", "inspect"), lambda name: contend(name, "eval", 1000)
    )
    said = (f"{name} {each['cpu']:.1f} ({each['mb']:.0f})" for name, each in found.items())
    print("CPU s (peak MB) for 1,000 cases:", ", ".join(said))
    own = found.pop("promptboard")["cpu"]
    target("of DSPy's evaluation", own / found["dspy"]["cpu"], 0.45)
    target("of the fastest peer's evaluation", own / min(each["cpu"] for each in found.values()), 0.5)


def scale() -> None:
    small, large = (contend("promptboard", "eval", count) for count in (10_000, 100_000))
    print(f"CPU s for 10,000 and 100,000 cases: {small['cpu']:.1f} and {large['cpu']:.1f}")
    target("times the CPU for ten times the cases", large["cpu"] / small["cpu"], 11)
    target("CPU s for 100,000", large["cpu"], 250)
    target("peak MB for 10,000", small["mb"], 250)
    target("peak MB for 100,000", large["mb"], 250)


def slow() -> None:
    print("2,000 calls of 500 ms, 100 at a time:")
    target(
        "seconds",
        medians(["promptboard"], lambda name: contend(name, "slow", 2000))["promptboard"]["wall"],
        11.5,
    )


def tokens() -> None:
    """All that is sent beside the task and the message: the text, and the JSON of tools and schemas."""
    texts = {"bare": f"{job.TASK}\n{job.message(job.WARM_UP)}"}
    for name in ("promptboard", *CALLERS):
        contend(name, "one", 1)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as last:
            body = json.load(last)
        schemas = [
            json.dumps(body[key], separators=",:") for key in ("tools", "response_format") if key in body
        ]
        said = [each["content"] for each in body["messages"]]
        texts[name] = "\n".join(
            [*(each if isinstance(each, str) else each[0]["text"] for each in said), *schemas]
        )
    counted = process([python_of("tokenizers"), "-c", COUNT_TOKENS, json.dumps([*texts.values()])])
    bare, *counts = json.loads(counted["printed"])
    added = {name: count - bare for name, count in zip([*texts][1:], counts, strict=True)}
    print(
        "GPT-2 tokens added to a typed call:", ", ".join(f"{name} {count}" for name, count in added.items())
    )
    target("tokens", added.pop("promptboard"), min(added.values()))


def start() -> None:
    cli = [sys.executable, "-m", "promptboard"]
    commands = {
        "pydantic": [sys.executable, "-c", "import pydantic\nclass M(pydantic.BaseModel): x: int"],
        "import": [sys.executable, "-c", "import promptboard"],
        "--help": [*cli, "--help"],
        "check": [*cli, "check"],
    }
    variables = {"OPENAI_BASE_URL": f"{address}/v1", "OPENAI_API_KEY": job.KEY}
    with tempfile.TemporaryDirectory() as folder:
        process([sys.executable, HERE / "with_promptboard.py", "eval", f"{address}/v1", "60"], folder)
        lock = ["eval", f"{HERE}/with_promptboard.py:triage", "cases.csv", "--gate", "accuracy=1", "--lock"]
        process([*cli, *lock], folder, **variables)
        found = medians([*commands], lambda name: process(commands[name], folder), 5 * given.rounds)
    print("CPU ms to start:", ", ".join(f"{name} {each['cpu'] * 1000:.0f}" for name, each in found.items()))
    for name in [*commands][1:]:
        target(f"{name}, of pydantic's time", found[name]["cpu"] / found["pydantic"]["cpu"], 2)


parts = {each.__name__: each for each in (calls, tracing, evaluation, scale, slow, tokens, start)}
parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("parts", nargs="*", metavar="part", help=f"{', '.join(parts)}; all by default")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--peers", type=Path, default=Path("build/peers"), help="where the environments are kept")
given = parser.parse_args()
if unknown := set(given.parts) - parts.keys():
    parser.error(f"no part {unknown.pop()}")
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
with subprocess.Popen([sys.executable, HERE / "server.py"], **pipes) as server:
    address = f"http://127.0.0.1:{int(server.stdout.readline())}"
    for part in given.parts or parts:
        parts[part]()
print(
    f"Load average {os.getloadavg()[1]:.1f}.",
    f"Missed: {'; '.join(missed)}." if missed else "Every target is met.",
)
sys.exit(bool(missed))
