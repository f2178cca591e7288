"""The SDK's bare ``chat.completions.create``: no schema is sent, and nothing is retried."""

import job
import openai


def messages(text):
    return [{"role": "system", "content": job.TASK}, {"role": "user", "content": text}]


def blocking(url):
    create = openai.OpenAI(base_url=url, api_key=job.KEY).chat.completions.create
    return lambda text: ticket(create(model=job.MODEL, messages=messages(text)))


def awaited(url):
    async def ask(text):
        return ticket(await create(model=job.MODEL, messages=messages(text)))

    create = openai.AsyncOpenAI(base_url=url, api_key=job.KEY).chat.completions.create
    return ask


def ticket(completion):
    return job.Ticket.model_validate_json(completion.choices[0].message.content)


job.main(blocking, awaited)
