"""Make docs/dashboard.png from simulated traffic. It needs chromium-headless-shell and a Chinese font."""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import promptboard as pb
from promptboard.store.database import Database
from promptboard.store.traces import save_traces
from promptboard.tracing import Span
from promptboard.tracing.rows import to_row

PICTURE = Path(__file__).resolve().parents[1] / "docs/dashboard.png"
CALLS = {
    "triage": 6000,
    "draft_reply": 3300,
    "summarize_review": 1700,
    "客服/退款助手": 2300,
    "translate": 14,
}
APP = '''
import promptboard as pb
from promptboard.testing import ScriptedModel

def answer(request):
    broken = "Prefer other" in str(request.messages) and "1" in request.messages[-1].content
    return "other" if broken else "booking"

@pb.prompt(model=ScriptedModel(answer), fallback=lambda: "other")
def triage(message: str) -> str:
    """Name the topic.

    # Rules
    Be exact.
    """

@pb.prompt(model=ScriptedModel("Your booking is confirmed."))
def draft_reply(message: str) -> str:
    """Reply to the traveller."""
'''


def traffic(name: str, count: int, chance: random.Random) -> list[Span]:
    """Two weeks of calls. A fifth of the last 200 of triage fail."""
    now, spans = time.time(), []
    for number, age in enumerate(sorted(chance.uniform(0, 14 * 86400) for _ in range(count))):
        failed = chance.random() < (0.2 if name == "triage" and number < 200 else 0.005)
        error, latency = "SYSTEM_BUSY" if failed else None, chance.lognormvariate(0, 0.3)
        spans.append(
            Span(f"{name}{number}", name, None, "f", now - age, {}, {}, latency=latency, error=error)
        )
    return spans


def evaluate(name: str, *flags: str) -> None:
    command = [sys.executable, "-B", "-m", "promptboard", "eval", f"app.py:{name}", f"{name}.csv", *flags]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=False)


def build_project() -> None:
    Path("app.py").write_text(APP)
    for name, column, count in (("triage", "expected", 60), ("draft_reply", "keywords", 24)):
        rows = "".join(f"Move my booking {number},booking\n" for number in range(count))
        Path(f"{name}.csv").write_text(f"message,{column}\n{rows}")
    evaluate("triage", "--gate", "accuracy=0.9", "--lock")
    evaluate("draft_reply", "--gate", "keywords=0.9", "--lock")
    Path("app.py").write_text(APP.replace("Be exact.", "Prefer other."))
    evaluate("triage", "--gate", "accuracy=0.9")
    chance = random.Random(1)
    with closing(Database()) as database:
        for name, count in CALLS.items():
            save_traces(database, [to_row(each) for each in traffic(name, count, chance)])
    pb.monitoring.freeze("triage", force=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (project := Path(folder, "travel-desk")).mkdir()
        os.chdir(project)
        build_project()
        command = [sys.executable, "-m", "promptboard", "ui", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
            try:
                url = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+\w", line)))
                flags = [
                    "--no-sandbox",
                    "--hide-scrollbars",
                    "--window-size=1240,720",
                    "--virtual-time-budget=9000",
                ]
                subprocess.run(
                    ["chromium-headless-shell", *flags, f"--screenshot={PICTURE}", url], check=True
                )
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
