"""A prompt and a metric that a test and its project's file both import."""

import promptboard as pb
from promptboard.evals.metrics.metric import Builtin


@pb.prompt
def reply(message: str, history: pb.History | None = None) -> str:
    """Answer the customer.

    # Style
    Never say "unfortunately". 不要使用表情。
    """


def likeness(value):
    return Builtin(lambda output: value, name="similarity")
