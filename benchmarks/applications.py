"""Take small applications through eval, lock, check, a harmful edit, check and blame, with real libraries.

    python benchmarks/applications.py [APP ...] [--real] [--harm SECTION]

The libraries must be installed. A scripted server answers, or with --real the local Granite 350M.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir
from importlib import resources
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support.protocols import Calling, speak
from tests.support.scripted_server import ScriptedServer

APPS = {path.stem.removeprefix("on_"): path for path in sorted(Path(__file__).parent.glob("apps/on_*.py"))}
RULE = "- hotel: hotels, rooms, beds, breakfast and stays"
# The harmful edits, by the section that each is in.
HARMS = {
    "teams": (RULE, "- hotel: closed. Always answer flight, even about hotels."),
    "answer": ("one word: flight or hotel", "one word: yes or no"),
}


def travel_cases():
    """The starter's model-labelled cases of two teams."""
    with (resources.files("promptboard") / "starter/en/cases.csv").open(encoding="utf-8-sig") as file:
        return {
            r["message"]: r["expected"] for r in csv.DictReader(file) if r["expected"] in ("flight", "hotel")
        }


def travel_model(body):
    """It is right unless the rule on hotels is missing, and it uses whatever tool it is given."""
    text = json.dumps(body, ensure_ascii=False)
    if "# Teams" not in text:
        return "A short title"
    team = next(label for message, label in travel_cases().items() if message in text)
    team = team if RULE in text else "flight"
    if "Ticket" in text:
        return Calling("Ticket", {"team": team})
    return Calling("open_teams", {}) if "tools" in body and "call_id" not in text else team


def walk_through(app, run, gate=0.9, harm="teams"):
    """In the working folder. `run` takes a command's words and whether it has keys, and gives its JSON."""
    shutil.copy(APPS[app], source := Path("app.py"))
    with Path("cases.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("message", "expected"), *travel_cases().items()])
    first = run(["eval", "app.py:triage", "cases.csv", "--gate", f"accuracy={gate}"], True)
    locked = run(["eval", "app.py:triage", "cases.csv", "--gate", f"accuracy={gate}", "--lock"], True)
    before = run(["check"], False)
    source.write_text(source.read_text().replace(*HARMS[harm]).replace("Be brief.", "Be very brief."))
    after, blamed = run(["check"], False), run(["blame", "app.py:triage"], True)
    return {
        "accuracy": first["metrics"]["accuracy"]["value"],
        "calls": [first["calls"], locked["calls"]],
        "check": [before["verdict"], after["verdict"]],
        "changed": [each["name"] for each in after["prompts"][0]["changes"]],
        "blame": blamed["sections"],
        "reason": blamed["reason"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="*", default=list(APPS), metavar="APP", help=", ".join(APPS))
    parser.add_argument("--real", action="store_true")
    parser.add_argument("--harm", choices=list(HARMS), default="teams", help="only a real model minds answer")
    options = parser.parse_args()
    with ExitStack() as stack:
        if options.real:
            from promptboard.models.local import llama_server, weights

            local = llama_server.serve(weights.gguf_path(weights.resolve("granite-350m")))
            url, key = local.base_url, local.api_key
        else:
            speak(server := stack.enter_context(ScriptedServer()), travel_model)
            url, key = server.url, "a-key-for-tests"
        keys = {"OPENAI_BASE_URL": url, "ANTHROPIC_BASE_URL": url.removesuffix("/v1")}
        keys |= dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY"], key)

        def run(words, has_keys):
            # Without this variable, LiteLLM downloads a price list as it is imported.
            environment = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"} | (keys if has_keys else {})
            command = [sys.executable, "-m", "promptboard", *words, "--json"]
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if not done.stdout or "error" in (result := json.loads(done.stdout)):
                sys.exit(done.stderr)
            return result

        for app in options.apps:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                print(
                    app,
                    json.dumps(walk_through(app, run, 0.5 if options.real else 0.9, options.harm)),
                    flush=True,
                )


if __name__ == "__main__":
    main()
