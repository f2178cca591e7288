"""OpenAI's embeddings protocol, as a model whose reply is a vector for each message.

That way its requests are counted, limited, retried and stored like any others.
"""

from __future__ import annotations

import json
import math
from dataclasses import fields

from promptboard.core.i18n import tr
from promptboard.core.messages import Message, Reply, Request, Usage
from promptboard.errors import ConfigError
from promptboard.models.model import Adapter, Model
from promptboard.models.providers.chat import ChatCompletions
from promptboard.models.providers.faults import Filtered
from promptboard.models.providers.hosted import HostedAdapter
from promptboard.models.providers.remote import Json
from promptboard.models.providers.sizes import count_of

# The most texts that Qwen's endpoint takes at once. Others take more.
BATCH = 10


class _Embeddings(ChatCompletions):
    path = "/embeddings"

    def _build_body(self, request: Request) -> Json:
        texts = [message.content for message in request.messages]
        return {"model": self._served_name, "input": texts, **request.settings}

    def _parse_reply(self, data: Json, body: Json) -> Reply:
        items = sorted(data["data"], key=lambda item: item.get("index") or 0)
        vectors = [item["embedding"] for item in items]
        if (
            len(vectors) != len(body["input"])
            or len(set(map(len, vectors))) != 1
            or not all(0 < math.hypot(*vector) < math.inf for vector in vectors)
        ):
            raise ValueError(tr("not a vector for each text"))
        counts = data.get("usage") or {}
        usage = Usage(count_of(counts.get("prompt_tokens") or counts.get("total_tokens")))
        return Reply(json.dumps(vectors), usage=usage, cost=self.cost(usage) if usage.input_tokens else None)

    def _filtered_reply(self, error: Filtered) -> Reply:
        raise error


class _EmbeddingModel(Model):
    def _connect(self) -> Adapter:
        return _Embeddings(self, *self._provider_and_name())


def embedding_model(model: Model) -> Model:
    """The same name, address and keys, reached at ``/embeddings``."""
    if (
        not isinstance(model._connect(), HostedAdapter)
        or model._provider_and_name()[0].protocol == "messages"
    ):
        raise ConfigError(
            tr(
                '"{model}" has no embeddings endpoint. Use an OpenAI-compatible one, such as openai:NAME, '
                "or the name of a sentence-transformers model.",
                model=model.name,
            )
        )
    return _EmbeddingModel(**{each.name: getattr(model, each.name) for each in fields(Model)})


def embedding_request(texts: list[str]) -> Request:
    return Request(tuple(Message("user", text) for text in texts), settings={"encoding_format": "float"})
