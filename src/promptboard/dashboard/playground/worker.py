"""The process that runs one action: an order comes in on one line, and each event goes out on one."""

from __future__ import annotations

import json
import os
import threading
import warnings
from functools import partial
from typing import Any, BinaryIO

from promptboard.capture.project import watch_files
from promptboard.core.credentials import mask_secrets, secrets_in
from promptboard.core.process import owns_process
from promptboard.dashboard.playground.actions import ACTIONS
from promptboard.dashboard.playground.protocol import WorkOrder
from promptboard.dashboard.playground.workspace import Workspace
from promptboard.errors import PromptboardError, PromptboardWarning
from promptboard.evals.meter import call_listener


def main() -> None:
    # The user's code must neither read the order nor print among the events.
    orders, events, lock = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w"), threading.Lock()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def emit(kind: str, /, **fields: Any) -> None:
        with lock:
            print(json.dumps({"type": kind, **fields}), file=events, flush=True)

    order = WorkOrder.model_validate(json.loads(orders.readline()))
    if order.action != "apply":
        threading.Thread(target=_exit_with_the_server, args=(orders,), daemon=True).start()
    else:
        watch_files()  # A module may read its prompts as it is imported.
    owns_process.set(True)
    call_listener.set(partial(emit, "call"))
    warnings.simplefilter("ignore")
    warnings.simplefilter("default", PromptboardWarning)
    warnings.showwarning = lambda message, *_, **__: emit("warning", message=str(message))
    try:
        workspace = Workspace(order)
        emit("source", version=workspace.version)
        ACTIONS[order.action](workspace, emit)
    except PromptboardError as error:
        emit("error", message=str(error))
    except (Exception, SystemExit) as error:
        emit("error", message=mask_secrets(f"{type(error).__name__}: {error}", secrets_in()))
    emit("end")
    # A thread that the user's code started must not keep this process alive.
    os._exit(0)


def _exit_with_the_server(orders: BinaryIO) -> None:
    orders.read()
    os._exit(1)


if __name__ == "__main__":
    main()
