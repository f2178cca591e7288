from typing import Literal

import dspy
import job


class Triage(dspy.Signature):
    """Route a customer's message to the right team."""

    message: str = dspy.InputField()
    team: Literal["cards", "transfers", "account"] = dspy.OutputField()
    urgent: bool = dspy.OutputField()


def program(url, cache=False):
    dspy.configure(lm=dspy.LM(f"openai/{job.MODEL}", "chat", api_base=url, api_key=job.KEY, cache=cache))
    return dspy.Predict(Triage)


def blocking(url):
    predict = program(url)
    return lambda text: predict(message=text)


def awaited(url):
    predict = program(url)
    return lambda text: predict.acall(message=text)


def evaluate(url, count):
    """With its cache on, as it is by default, so that it too stores every reply."""
    cases = [
        dspy.Example(message=job.message(n), **job.answer(n)).with_inputs("message") for n in range(count)
    ]
    run = dspy.Evaluate(
        devset=cases,
        metric=lambda case, got, trace=None: (case.team, case.urgent) == (got.team, got.urgent),
        num_threads=job.CONCURRENCY["eval"],
    )
    return run(program(url, cache=True)).score / 100


job.main(blocking, awaited, evaluate)
