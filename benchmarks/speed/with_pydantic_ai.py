import job
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider


def agent(url):
    model = OpenAIChatModel(job.MODEL, provider=OpenAIProvider(base_url=url, api_key=job.KEY))
    return Agent(model, instructions=job.TASK, output_type=job.Ticket)


def blocking(url):
    run = agent(url).run_sync
    return lambda text: run(text).output


def awaited(url):
    async def ask(text):
        return (await run(text)).output

    run = agent(url).run
    return ask


def evaluate(url, count):
    from pydantic_evals import Case, Dataset
    from pydantic_evals.evaluators import EqualsExpected

    cases = [Case(inputs=job.message(n), expected_output=job.Ticket(**job.answer(n))) for n in range(count)]
    dataset = Dataset(name="triage", cases=cases, evaluators=[EqualsExpected()])
    report = dataset.evaluate_sync(awaited(url), max_concurrency=job.CONCURRENCY["eval"], progress=False)
    return report.averages().assertions * len(report.cases) / count


job.main(blocking, awaited, evaluate)
