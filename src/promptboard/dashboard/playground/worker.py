"""The process that runs one action. An order comes in on one line, and each event goes out on one.

The server answers the event "call" with a line of JSON. Its "refusal" is empty if the call may be made.
"""

from __future__ import annotations

import json
import os
import threading
import warnings
from queue import SimpleQueue
from typing import Any, BinaryIO

from promptboard.capture.hooks import limit_calls
from promptboard.capture.project import watch_files
from promptboard.core.credentials import mask_secrets, secrets_in
from promptboard.core.i18n import error_message, error_with_type
from promptboard.core.process import owns_process
from promptboard.core.stored_messages import translate_data, with_templates
from promptboard.dashboard.playground.actions import ACTIONS
from promptboard.dashboard.playground.protocol import WorkOrder
from promptboard.dashboard.playground.workspace import Workspace
from promptboard.errors import PromptboardError, PromptboardWarning


def main() -> None:
    # The user's code must neither read the order nor print among the events.
    orders, events, lock = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w"), threading.Lock()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def emit(kind: str, /, **fields: Any) -> None:
        with lock:
            print(json.dumps({"type": kind, **translate_data(fields)}), file=events, flush=True)

    def ask() -> str:
        with asking:
            emit("call")
            return answers.get()

    order, answers, asking = (
        WorkOrder.model_validate(json.loads(orders.readline())),
        SimpleQueue[str](),
        threading.Lock(),
    )
    threading.Thread(target=_read_answers, args=(orders, answers, order), daemon=True).start()
    if order.action == "apply":
        watch_files()  # A module may read its prompts as it is imported.
    owns_process.set(True)
    limit_calls(ask)
    warnings.simplefilter("ignore")
    warnings.simplefilter("default", PromptboardWarning)
    warnings.showwarning = lambda message, *_, **__: emit("warning", message=error_message(message))
    try:
        workspace = Workspace(order)
        emit("source", version=workspace.version, cases=workspace.cases_version)
        ACTIONS[order.action](workspace, emit)
    except PromptboardError as error:
        emit("error", message=error_message(error))
    except (Exception, SystemExit) as error:
        emit("error", message=mask_secrets(error_with_type(error), secrets_in()))
    emit("end")
    # A thread that the user's code started must not keep this process alive.
    os._exit(0)


def _read_answers(orders: BinaryIO, answers: SimpleQueue[str], order: WorkOrder) -> None:
    """The process ends with the server, unless it is writing."""
    for line in orders:
        answer = json.loads(line)
        answers.put(with_templates(answer, answer)["refusal"])
    if order.action != "apply":
        os._exit(1)


if __name__ == "__main__":
    main()
