"""One of DSPy's optimizers on one task. run.py starts it in DSPy's own environment, with a job on stdin."""

import json
import sys
from pathlib import Path
from typing import Literal

import dspy
from dspy.utils.callback import BaseCallback

VALIDATION = 60
# So that GEPA stays within the budget: it checks its limit only between steps, and counts no writer's call.
GEPA_RESERVE = 50


class LocalLM(dspy.LM):
    """llama.cpp enforces a JSON schema, so that DSPy gets only valid labels, as promptboard does."""

    supports_response_schema = True
    supported_params = frozenset(["temperature", "max_tokens", "response_format"])


class Requests(BaseCallback):
    """A request that repeats an earlier one comes from DSPy's cache, and is not counted."""

    def __init__(self):
        self.seen = set()

    def on_lm_start(self, call_id, instance, inputs):
        self.seen.add(repr([instance.model, instance.kwargs, inputs]))


def connect(server, **settings):
    return LocalLM(
        f"openai/{server['name']}", "chat", api_base=server["url"], api_key=server["key"], **settings
    )


def is_right(case, got, trace=None):
    return case.label == got.label


def feedback(case, got, trace=None, pred_name=None, pred_trace=None):
    text = "Correct." if is_right(case, got) else f"Wrong. The right label is {case.label}."
    return dspy.Prediction(score=float(is_right(case, got)), feedback=text)


def mipro(program, train, validation, writer, job):
    """Its default is four examples. It may draw twice as many as there are labels."""
    optimizer = dspy.MIPROv2(
        is_right,
        prompt_model=writer,
        auto=None,
        num_candidates=5,
        num_threads=1,
        max_errors=100,
        max_labeled_demos=2 * len(job["labels"]),
    )
    # The start and the proposals take up to two passes over the validation rows.
    trials = job["calls"] // VALIDATION - 2
    return optimizer.compile(
        program,
        trainset=train,
        valset=validation,
        num_trials=trials,
        minibatch=False,
        # The program is one predictor, so there is no code to describe.
        program_aware_proposer=False,
    )


def gepa(program, train, validation, writer, job):
    limit = job["calls"] - GEPA_RESERVE
    optimizer = dspy.GEPA(feedback, max_metric_calls=limit, reflection_lm=writer, num_threads=1)
    return optimizer.compile(program, trainset=train, valset=validation)


def main():
    job, requests = json.load(sys.stdin), Requests()
    model = connect(job["model"], temperature=0, max_tokens=60)
    writer = connect(job["writer"], temperature=1, max_tokens=500, timeout=3600)
    dspy.configure(lm=model, adapter=dspy.JSONAdapter(), callbacks=[requests])
    fields = {
        "message": (str, dspy.InputField()),
        "label": (Literal[tuple(job["labels"])], dspy.OutputField()),
    }
    program = dspy.Predict(dspy.make_signature(fields, job["instruction"]))
    given, unseen = (
        [dspy.Example(message=e["message"], label=e["expected"]).with_inputs("message") for e in job[name]]
        for name in ("given", "unseen")
    )
    if optimizer := {"mipro": mipro, "gepa": gepa, "dspy-start": None}[job["optimizer"]]:
        program = optimizer(program, given[VALIDATION:], given[:VALIDATION], writer, job)
    calls = len(requests.seen)
    results = dspy.Evaluate(devset=unseen, metric=is_right, num_threads=1, max_errors=len(unseen))(program)
    result = {
        "calls": calls,
        "right": [bool(score) for _, _, score in results.results],
        "messages": [each["content"] for each in model.history[-1]["messages"]],
    }
    Path(job["result"]).write_text(json.dumps(result, ensure_ascii=False), "utf-8")


main()
