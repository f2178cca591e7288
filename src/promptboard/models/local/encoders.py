"""Text models that run in this process: sentence embeddings and entailment. All of it blocks."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar, cast

from promptboard.core.extras import require
from promptboard.core.i18n import error_message, tr
from promptboard.core.text.chunks import chunks
from promptboard.errors import ConfigError

T = TypeVar("T")

MULTILINGUAL_NLI = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

# Tokenizers aren't thread-safe, and one pass of a model already takes every core.
_lock = threading.RLock()
_loaded: dict[tuple[object, str], object] = {}
_failures: dict[tuple[object, str], str] = {}


def load_once(kind: Callable[[str], T], name: str) -> T:
    """The model in a folder or on the Hugging Face hub. It is loaded once in a process."""
    with _lock:
        if (kind, name) not in _loaded:
            try:
                _loaded[kind, name] = kind(name)
            except ConfigError:
                raise
            except Exception as error:  # The hub, the file formats and torch each have their own.
                cause = str(error).strip().partition("\n")[0].rstrip(".")
                raise ConfigError(
                    tr(
                        'The model "{name}" can\'t be loaded: {cause}. '
                        "Check the name and the connection, or name a folder that holds it.",
                        name=name,
                        cause=cause,
                    )
                ) from error
        return cast(T, _loaded[kind, name])


def load_failure(kind: Callable[[str], object], name: str, *, retry: bool = False) -> str:
    """Loads the model, and gives the reason if it can't. A failure stands until a run's start retries it."""
    with _lock:
        if retry or (kind, name) not in _failures:
            try:
                load_once(kind, name)
                _failures[kind, name] = ""
            except ConfigError as error:
                _failures[kind, name] = error_message(error)
        return _failures[kind, name]


def _transformers() -> Any:
    require("torch", "semantic")
    transformers = require("transformers", "semantic")
    transformers.logging.disable_progress_bar()
    return transformers


def _length(tokenizer: Any, text: str) -> int:
    return len(tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])


class Embedder:
    def __init__(self, name: str) -> None:
        library = require("sentence_transformers", "semantic")
        _transformers()
        self._model = library.SentenceTransformer(name)

    def embed(self, texts: Sequence[str]) -> list[list[tuple[str, list[float]]]]:
        """For each text, its chunks with their vectors."""
        with _lock:
            size = functools.partial(_length, self._model.tokenizer)
            # The model drops what is past its limit, and adds special tokens.
            split = [chunks(text, min(self._model.max_seq_length, 512) - 4, size) for text in texts]
            flat = [piece for pieces in split for piece in pieces]
            vectors = iter(self._model.encode(flat, show_progress_bar=False).tolist())
        return [[(piece, next(vectors)) for piece in pieces] for pieces in split]

    def unit_vectors(self, texts: list[str]) -> Any:
        """One for each short text, as the rows of an array."""
        with _lock:
            return self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)


class TextClassifier:
    def __init__(self, name: str) -> None:
        self._pipeline = _transformers().pipeline("text-classification", model=name, top_k=None)
        self.labels: list[str] = list(self._pipeline.model.config.id2label.values())

    def probabilities(self, text: str) -> dict[str, float] | None:
        """Each label's, or None if the text is longer than the model reads."""
        with _lock:
            tokenizer = self._pipeline.tokenizer
            # Some tokenizers state no limit, and give a huge number.
            limit = tokenizer.model_max_length if tokenizer.model_max_length < 1_000_000 else 512
            if _length(tokenizer, text) + tokenizer.num_special_tokens_to_add() > limit:
                return None
            return {each["label"]: float(each["score"]) for each in self._pipeline([text])[0]}


class Chances(NamedTuple):
    """The probabilities that a claim follows from a premise, and that it contradicts it."""

    follows: float
    contradicts: float


class EntailmentModel:
    """The longest premise and claim, with their special tokens, fit the usual window of 512 tokens."""

    PREMISE_TOKENS, CLAIM_TOKENS = 380, 120

    def __init__(self, name: str) -> None:
        transformers = _transformers()
        labels = transformers.AutoConfig.from_pretrained(name).id2label
        found = [index for index, label in labels.items() if label.casefold().startswith("entail")]
        if not found:
            raise ConfigError(
                tr(
                    '"{name}" is not an entailment model: none of its labels is "entailment". '
                    "Name an NLI model.",
                    name=name,
                )
            )
        self._label = int(found[0])
        self._opposite = [int(at) for at, label in labels.items() if label.casefold().startswith("contra")]
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self._model = transformers.AutoModelForSequenceClassification.from_pretrained(name).float().eval()
        # Repeats and variants of a case have many of the same sentences.
        self.chances = functools.lru_cache(4096)(self._chances)

    def size(self, text: str) -> int:
        with _lock:
            return _length(self._tokenizer, text)

    def _chances(self, premise: str, claim: str) -> Chances:
        with _lock, require("torch", "semantic").inference_mode():
            # BART classifies at the last "</s>", so one in the text must stay text.
            pair = self._tokenizer(premise, claim, return_tensors="pt", split_special_tokens=True)
            found = self._model(**pair).logits[0].softmax(-1).tolist()
        return Chances(found[self._label], sum(found[each] for each in self._opposite))
