"""Write a model's tokenizer and chat template into a GGUF file."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from promptboard.core.extras import require
from promptboard.core.i18n import tr
from promptboard.models.local.architectures import expect

if TYPE_CHECKING:
    import gguf
else:
    gguf = require("gguf", "local")

_LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_BYTES = {"type": "ByteLevel", "add_prefix_space": False}
# llama.cpp knows pre-tokenizers by name only, so each must match step for step.
_PRE_TOKENIZERS: dict[str, list[dict[str, Any]]] = {
    "smollm": [{"type": "Digits", "individual_digits": True}, _BYTES | {"use_regex": True}],
    "llama-bpe": [
        {"type": "Split", "pattern": {"Regex": _LLAMA3_WORDS}, "behavior": "Isolated", "invert": False},
        _BYTES | {"use_regex": False},
    ],
    "dbrx": [
        {"type": "Split", "pattern": {"Regex": _LLAMA3_WORDS}, "behavior": "Removed", "invert": True},
        _BYTES | {"use_regex": False},
    ],
    "gpt-2": [_BYTES | {"use_regex": True}],
}
# Granite 3's chat template asks for tool calls in this form, but leaves them out of the history.
# llama.cpp learns a model's form from how the template writes a call, so it would not parse them either.
_GRANITE3_ASKS = "respond only with <|tool_call|> followed by a JSON list"
_GRANITE3_TURN = (
    "{{- '<|start_of_role|>' + message['role'] + '<|end_of_role|>' + message['content'] + '<|end_of_text|>"
)
_GRANITE3_TURN_WITH_CALLS = """\
{{- '<|start_of_role|>' + message['role'] + '<|end_of_role|>' + (message['content'] or '') }}
{%- if message['tool_calls'] %}
    {{- '<|tool_call|>[' }}
    {%- for call in message['tool_calls'] %}
        {{- '{"name": "' + call['function']['name'] + '", "arguments": ' }}
        {{- call['function']['arguments'] | tojson }}
        {{- '}]' if loop.last else '}, ' }}
    {%- endfor %}
{%- endif %}
{{- '<|end_of_text|>"""


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int, *, keep_tags: bool) -> None:
    """llama.cpp leaves special tokens out of a reply. With ``keep_tags``, those such as ``<schema>`` stay."""
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    model, splitter = tokenizer["model"], tokenizer["pre_tokenizer"] or {}
    steps = splitter.get("pretokenizers", [splitter])
    steps = [{key: value for key, value in step.items() if key != "trim_offsets"} for step in steps]
    known = [name for name, expected in _PRE_TOKENIZERS.items() if steps == expected]
    expect(known and model["type"] == "BPE" and not tokenizer["normalizer"], tr("its tokenizer is unknown"))
    # llama.cpp ties this setting to the pre-tokenizer's name.
    expect(known[0] == "llama-bpe" or not model.get("ignore_merges"), tr("its tokenizer is unknown"))
    tokens = {index: (text, gguf.TokenType.NORMAL) for text, index in model["vocab"].items()}
    special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=size)
    for added in tokenizer["added_tokens"]:
        is_tag = re.fullmatch(r"</?\w+>", added["content"])
        is_kept = keep_tags and is_tag and added["id"] not in special.special_token_ids.values()
        kind = gguf.TokenType.CONTROL if added["special"] and not is_kept else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    expect(max(tokens) < size, tr("its tokenizer has more tokens than its vocab_size"))
    rows = [tokens.get(index, (f"[PAD{index}]", gguf.TokenType.UNUSED)) for index in range(size)]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(known[0])
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])
    expect(special.chat_template, tr("it has no chat template, so it is not an instruction-tuned model"))
    if isinstance(special.chat_template, str):
        special.chat_template = _with_tool_calls(special.chat_template)
    # A reply may end at several tokens, and GGUF has three places for them.
    generation = folder / "generation_config.json"
    stops = json.loads(generation.read_bytes()).get("eos_token_id") if generation.exists() else None
    ends: set[Any] = set(stops if isinstance(stops, list) else [stops])
    others = sorted(ends - {None, special.special_token_ids["eos"]})
    expect(len(others) <= 2, tr("it has more than three end tokens"))
    special.special_token_ids.update(zip(("eot", "eom"), others, strict=False))
    special.add_to_gguf(writer, quiet=True)


def _with_tool_calls(template: str) -> str:
    if _GRANITE3_ASKS in template and "tool_calls" not in template:
        return template.replace(_GRANITE3_TURN, _GRANITE3_TURN_WITH_CALLS)
    return template
