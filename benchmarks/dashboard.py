"""How long each page of the dashboard takes over 1,000,000 traces, and the report of 10,000 cases.

    python benchmarks/dashboard.py [TRACES]

The traces are first spread over 10 prompts and 30 days, and then all in one prompt and its last 20 hours.
It needs Linux, about 2 GB of temporary space, and Chromium for the report.
"""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, closing
from pathlib import Path
from statistics import median

import httpx2
from playwright.sync_api import sync_playwright

import promptboard as pb
from promptboard.core.messages import Usage
from promptboard.reports.formats import write_report
from promptboard.store.database import Database
from promptboard.store.feedback import Rating, save_rating
from promptboard.store.traces import save_traces
from promptboard.tracing import SpanRequest, SpanStep
from promptboard.tracing.rows import to_row

CASES = 10_000
FLAGS = ["--no-sandbox", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]
# From a keystroke to the frame that shows its result.
TYPE = """async (words) => {
  const search = document.querySelector("[type=search]"), start = performance.now();
  search.value = words;
  search.dispatchEvent(new Event("input", { bubbles: true }));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def triage(message: str) -> str:
    return "cards" if random.random() < 0.85 else "transfers"


def seed(count: int, prompts: int, seconds: float) -> None:
    """One call in a hundred fails, as do the last thousand, and one in fifty is rated."""
    now, names = time.time(), ["triage", *(f"prompt-{n}" for n in range(1, prompts))]
    inputs = {"message": "My card was declined at the airport this morning, and I need it for the hotel."}
    span = pb.tracing.Span("", "", None, "f" * 16, 0, inputs, {}, usage=Usage(900, 40, 512), output="cards")
    span.tags, span.request = ["web"], SpanRequest({}, [], inputs["message"], ["look_up"])
    span.steps = [
        SpanStep("request", "openai:m", 0, 0.4, tokens=(450, 20)),
        SpanStep(
            "tool", "look_up", 0.4, 0.1, arguments={"card": "4929"}, result="包裹: blocked abroad. " * 4
        ),
        SpanStep("request", "openai:m", 0.5, 0.4, result="cards", tokens=(450, 20)),
    ]
    usual = to_row(span) | {"cost": 0.0003}
    with closing(Database()) as database:
        for first in range(0, count, 50_000):
            rows = [
                usual
                | {
                    "id": f"{n:016x}",
                    "prompt": random.choice(names),
                    "latency": random.lognormvariate(0, 0.4),
                    "session_id": f"s{n // 10}",
                    "user_id": f"u{n % 20_000}",
                }
                | {
                    "started": now - seconds * (1 - n / count),
                    "error": None if n % 100 and n < count - 1000 else "TIMEOUT",
                }
                for n in range(first, min(first + 50_000, count))
            ]
            save_traces(database, rows)
            with database.transaction():
                for n, row in enumerate(rows[::50]):
                    save_rating(database, Rating(row["id"], row["started"], float(n % 5 > 0), "Wrong team"))


def timed(client: httpx2.Client, path: str, pid: int) -> tuple[float, float]:
    """Seconds on the clock, and of the server's CPU time, which other work on the machine affects less."""

    def used() -> float:
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    before = used()
    return client.get(path).raise_for_status().elapsed.total_seconds(), used() - before


def time_pages(a: str, b: str) -> None:
    paths = [
        "/",
        "/?whole=1",
        "/prompt?name=triage",
        "/prompt?name=triage&period=90d&whole=1",
        "/runs",
        f"/runs/{a}",
    ]
    paths += [f"/runs/{a}?q=9999", f"/compare?a={b}&b={a}", "/traces", "/traces?prompt=triage&only=degraded"]
    paths += ["/traces?only=disliked", "/traces?prompt=triage&q=nowhere", f"/trace?id={1:016x}"]
    paths += ["/traces?q=5305", "/traces?tag=rare", "/traces?prompt=triage&user=u7"]
    paths += ["/conversation?session=s7", "/signal?prompt=triage&name=errors"]
    command = [sys.executable, "-m", "promptboard", "ui", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            with httpx2.Client(base_url=url, timeout=60, trust_env=False) as client:
                client.get("/static/icon.svg")  # Waits until it has started.
                for path in paths:
                    (first, work), *later = (timed(client, path, server.pid) for _ in range(3))
                    again = min(seconds for seconds, _ in later)
                    print(f"  {path:48} first {first:.2f} s ({work:.2f} s of CPU), again {again:.2f} s")
        finally:
            server.terminate()
    print(f"  load average {os.getloadavg()[0]:.1f}")


def time_report(run: pb.Run) -> None:
    start = time.perf_counter()
    write_report(run, "html", path := Path("report.html").absolute())
    print(f"The report: {path.stat().st_size / 1e6:.1f} MB, written in {time.perf_counter() - start:.1f} s")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell") or shutil.which("chromium"), args=FLAGS
        ).new_page()
        page.evaluate("1")  # Waits until the browser has started.
        start = time.perf_counter()
        page.goto(path.as_uri())
        print(f"  opens in {time.perf_counter() - start:.2f} s")
        times = [page.evaluate(TYPE, "message 9999"[:length]) for length in range(1, 13)]
        print(f"  a keystroke: slowest {max(times):.0f} ms, median {median(times):.0f} ms")
        print(f"  {page.get_by_role('status').text_content()}; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    random.seed(0)
    os.environ.pop("PROMPTBOARD_STORE", None)
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    cases = [
        {
            "message": f"Message {n}: my card was declined, 请帮忙看看",
            "expected": "cards",
            "tags": f"t{n % 8}",
        }
        for n in range(CASES)
    ]
    for prompts, hours in ((10, 720), (1, 20)):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            runs = [pb.Suite(triage, cases).run() for _ in range(2)]
            seed(count, prompts, hours * 3600)
            print(f"{count:,} traces of {prompts} prompt(s) in {hours} hours")
            time_pages(*(run.id for run in runs))
            if prompts == 1:
                time_report(runs[0])
