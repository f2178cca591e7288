"""How much of an agent's input repeats the start of the request before, over 50 scripted steps.

    python benchmarks/long_run.py

Summary requests count too. A provider's cache can serve at most this share.
"""

from os.path import commonprefix

import promptboard as pb
from promptboard.core.tokens import estimate_tokens
from promptboard.testing import ScriptedModel, calling


@pb.prompt(max_steps=60, key=["rules"], reflect=True, summarize=True)
def reader(request: str) -> str:
    """Read the book, a page at a time.

    # Rules
    Never skip a page.
    """
    raise NotImplementedError


def reuse(budget: int, tokens: int) -> float:
    pages = iter(range(1, 51))

    def read(page: int) -> str:
        return f"w{page:02} " * tokens

    def reply(request):
        page = next(pages, 0) if request.tools else 0
        return calling("read", page=page) if page else "The pages so far hold nothing but numbers."

    reader.replace(model=(model := ScriptedModel(reply)), tools=[read], budget=budget)("Go")
    texts = [
        str(each.tools)
        + "".join(m.content + "".join(c.arguments for c in m.tool_calls) for m in each.messages)
        for each in model.requests
    ]
    repeated = (commonprefix(pair) for pair in zip(texts, texts[1:], strict=False))  # noqa: RUF071, RUF007
    return sum(map(estimate_tokens, repeated)) / sum(map(estimate_tokens, texts))


if __name__ == "__main__":
    for budget in (8000, 32_000, 128_000):
        print(budget, {tokens: f"{reuse(budget, tokens):.0%}" for tokens in (50, 200, 1000, 4000)})
