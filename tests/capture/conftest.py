import pytest
from openai import OpenAI

from tests.support.protocols import speak


@pytest.fixture
def ask(server, monkeypatch):
    """A call through the OpenAI SDK, to a model that says "yes" in every protocol."""
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.removesuffix("/v1"))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another-test-key")
    speak(server, lambda body: "yes")
    client = OpenAI()

    def ask(text, system="Answer.", **fields):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
        return (
            client.chat.completions.create(model="m", messages=messages, **fields).choices[0].message.content
        )

    return ask
