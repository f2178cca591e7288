"""Serves the grader on loopback."""

import argparse
import os
import socket
import threading
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi.middleware.trustedhost import TrustedHostMiddleware

import promptboard as pb
from homework import qualification
from homework.app import create_app
from homework.feedback import TEMPLATES
from homework.flow import REFERENCES, make_flow
from homework.preview import problems_with
from homework.references import read_references


def examine() -> None:
    qualification.qualifies()
    outcomes = {
        True: "The model marked the test solutions correctly, so its verdicts count.",
        False: "The model didn't mark the test solutions correctly, so the rules grade alone.",
        None: "The model didn't answer in time. The rules grade alone until it does.",
    }
    print(outcomes[qualification.result()], flush=True)


def main() -> None:
    command = argparse.ArgumentParser("python -m homework", description="Serve the homework grader.")
    command.add_argument("--port", type=int, default=8000, metavar="N", help="8000; 0 takes any free port")
    command.add_argument("--references", type=Path, default=REFERENCES, metavar="FILE", help="solutions")
    command.add_argument("--templates", type=Path, default=TEMPLATES, metavar="FILE", help="feedback")
    command.add_argument(
        "--check", type=Path, metavar="PDF", help="report how the references fit a paper, and stop"
    )
    command.add_argument(
        "--trust-model", action="store_true", help="don't test the model before its word counts"
    )
    options = command.parse_args()

    model = os.environ.get("PROMPTBOARD_MODEL")
    try:
        app = create_app(make_flow(options.references, options.templates, trust_model=options.trust_model))
        if options.check:
            problems = problems_with(options.check, read_references(options.references))
            print("\n".join(problems) or "Every question was read, and every reference fits its question.")
            command.exit(int(bool(problems)))
        if model:
            print(f"Loading {model}...", flush=True)
            pb.Model(model).warm()
    except pb.PromptboardError as error:
        command.exit(2, f"{error}\n")
    # Another site can point a name of its own at loopback, and would then count as the same origin.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    try:
        listener = socket.create_server(("127.0.0.1", options.port))
    except (OSError, OverflowError) as error:
        command.exit(2, f"Can't listen on port {options.port}: {error}. Name another with --port.\n")

    print(f"The grader is at http://127.0.0.1:{listener.getsockname()[1]}/ (Ctrl+C stops it)", flush=True)
    if not model:
        print("It grades by rules alone. Set PROMPTBOARD_MODEL to add a model.", flush=True)
    elif not options.trust_model:
        threading.Thread(target=examine, daemon=True).start()
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    main()
