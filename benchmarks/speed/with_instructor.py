import instructor
import job
import openai


def asking(client):
    def ask(text):
        messages = [{"role": "system", "content": job.TASK}, {"role": "user", "content": text}]
        return create(model=job.MODEL, messages=messages, response_model=job.Ticket)

    create = instructor.from_openai(client).create
    return ask


job.main(
    lambda url: asking(openai.OpenAI(base_url=url, api_key=job.KEY)),
    lambda url: asking(openai.AsyncOpenAI(base_url=url, api_key=job.KEY)),
)
