import json

import inspect_ai
import job
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.solver import generate, system_message


def evaluate(url, count):
    samples = [Sample(input=job.message(n), target=json.dumps(job.answer(n))) for n in range(count)]
    [log] = inspect_ai.eval(
        inspect_ai.Task(samples, solver=[system_message(job.TASK), generate()], scorer=match("exact")),
        model=f"openai/{job.MODEL}",
        model_base_url=url,
        model_args={"api_key": job.KEY, "responses_api": False},
        max_connections=job.CONCURRENCY["eval"],
        display="none",
    )
    return log.results.scores[0].metrics["accuracy"].value * log.results.completed_samples / count


job.main(evaluate=evaluate)
