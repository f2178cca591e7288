"""optimize beside DSPy's MIPROv2 and GEPA, on real local models.

    python benchmarks/optimize/run.py DATA [TASK:ROW ...] [--part build] [--seed N] [--work FOLDER]

DATA holds the folders clinc150 (Larson et al., 2019) and crosswoz_intent_zh (Zhu et al., 2020), each with a
rows.jsonl. All the rows take several hours. Replies and results are kept in the work folder, so running
it again resumes. DSPy is installed from PyPI into that folder.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from typing import Literal

from tasks import TASKS

import promptboard as pb
from promptboard.models.local import llama_server, weights
from promptboard.stats.intervals import mean_interval

MODEL, WRITER, CALLS = "granite-350m", "granite-2b", 600
OURS = {
    "optimize": {"max_calls": CALLS},
    "optimize-writer": {"max_calls": CALLS, "writer": f"local:{WRITER}"},
    "optimize-rewrite": {"max_calls": CALLS, "writer": f"local:{WRITER}", "section": "task"},
    # Half of the limit, and half of what MIPROv2 spends of it.
    **{f"optimize-writer-{each}": {"max_calls": each, "writer": f"local:{WRITER}"} for each in (300, 230)},
}
PEERS = ["dspy-start", "mipro", "gepa"]
ROWS = ["start", "random-examples", *OURS, *PEERS]
DEFAULT_ROWS = [
    *(f"{task}:{row}" for task in ("crosswoz", "clinc") for row in ROWS),
    *(f"clinc-short:{row}" for row in ("start", "random-examples", "optimize")),
]


def gguf(name):
    return weights.gguf_path(weights.resolve(name))


def starting_prompt(task):
    def classify(message: str) -> Literal[tuple(task.labels)]:
        raise NotImplementedError

    classify.__doc__ = task.instruction
    return pb.prompt(model=f"local:{MODEL}", temperature=0)(classify)


def ours(task, row, work, seed):
    prompt, result = starting_prompt(task), {"calls": 0}
    store = f"sqlite:///{work / 'store.db'}"
    if row == "random-examples":
        chosen = random.Random(seed).sample(task.given, 20)
        prompt = prompt.replace(examples=[({"message": e["message"]}, e["expected"]) for e in chosen])
    elif row in OURS:
        found = pb.optimize(prompt, task.given, store=store, seed=seed, **OURS[row])
        # The rows share a store, so that the benchmark is quicker. A stored reply counts as a call here.
        prompt, result = found.prompt, {"calls": found.replies, "optimization": found.to_json()}
    run = pb.Suite(prompt, task.unseen).run(store=store)
    messages = prompt.render(task.unseen[-1]["message"]).messages
    right = [trial.scores["accuracy"] == 1 for trial in run.trials]
    return result | {"right": right, "messages": [each.content for each in messages]}


def run_peer(task, row, work, result):
    python = work / "dspy" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", work / "dspy"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "dspy==3.5.1", "optuna"], check=True)
    job = task._asdict() | {"optimizer": row, "calls": CALLS, "result": str(result)}
    for role, name in (("model", MODEL), ("writer", WRITER)):
        server = llama_server.serve(gguf(name))
        job[role] = {"name": name, "url": server.base_url, "key": server.api_key}
    variables = {"DSPY_CACHEDIR": str(work / "dspy-cache"), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    subprocess.run(
        [python, Path(__file__).with_name("with_dspy.py")],
        input=json.dumps(job),
        text=True,
        env=os.environ | variables,
        stdout=sys.stderr,
        check=True,
    )


def table_row(name, result):
    low, high = mean_interval([[each] for each in result["right"]])
    tokens = sum(map(llama_server.token_counter(gguf(MODEL)), result["messages"]))
    verdict = result.get("optimization", {}).get("verdict", "")
    score = f"{fmean(result['right']):.3f} ({low:.2f} to {high:.2f})"
    return f"| {name} | {score} | {result['calls']} | {tokens} | {verdict} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("rows", nargs="*", default=DEFAULT_ROWS)
    parser.add_argument("--part", choices=["build", "published"], default="published")
    parser.add_argument("--seed", type=int, default=0, help="of the random examples, and of our search")
    parser.add_argument("--work", type=Path, default=Path("build/optimize"))
    given = parser.parse_args()
    (work := given.work.absolute()).mkdir(parents=True, exist_ok=True)
    print("| Row | Accuracy on unseen rows | Calls | Tokens a request | Verdict |\n|---|---|---|---|---|")
    for name in given.rows:
        task_name, _, row = name.partition(":")
        task = TASKS[task_name](given.data, given.part)
        seed = f"-{given.seed}" if given.seed and row not in PEERS else ""
        path = work / f"{given.part}-{task_name}-{row}{seed}.json"
        if not path.exists() and row in PEERS:
            run_peer(task, row, work, path)
        elif not path.exists():
            path.write_text(json.dumps(ours(task, row, work, given.seed), ensure_ascii=False), "utf-8")
        print(table_row(name, json.loads(path.read_text("utf-8"))), flush=True)


if __name__ == "__main__":
    main()
