"""Trials whose scores come straight from a scripted model's ``scores(text, case)``, for error_rates.py."""

from contextlib import contextmanager
from unittest.mock import patch

from promptboard.core.messages import Usage
from promptboard.evals.plan import CaseSource
from promptboard.evals.results import Trial
from promptboard.evals.runner import Runner

_USAGE = Usage()


@contextmanager
def direct_trials():
    """The same cases are also parsed only once."""
    parsed, read = {}, CaseSource.read

    def read_once(source, target):
        key = source.path.read_text() if source.path else repr(source.cases)
        if key not in parsed:
            parsed[key] = read(source, target)
        return parsed[key]

    with patch.object(Runner, "run", _run), patch.object(CaseSource, "read", read_once):
        yield


def is_direct():
    return Runner.run is _run


async def _run(runner, jobs):
    """As with the reply cache, one request with one repeat number is asked and counted once."""
    if not jobs:
        return []
    plan, known, trials = jobs[0].plan, vars(runner).setdefault("known", {}), []
    text = "\n".join(each.text for each in plan.target.spec.sections)
    model, names = runner.options["model"], [each.name for each in plan.scorers]
    runner.models.add(model.name)
    for job in jobs:
        if (key := (text, case := int(job.case.inputs["input"]), job.repeat)) not in known:
            known[key] = dict(zip(names, map(float, model.scores(text, case)), strict=True))
            runner.meter.calls += 1
        trials.append(Trial(job.case, job.repeat, "ok", "", "", "", known[key], {}, _USAGE, 0.0, 0.0, None))
    return trials
