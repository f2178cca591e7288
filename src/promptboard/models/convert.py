"""Write a Llama model in safetensors as a Q8_0 GGUF file, without torch."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import Progress

from promptboard.errors import ConfigError, require

if TYPE_CHECKING:
    import gguf
    import numpy as np
    from numpy.typing import NDArray
else:
    gguf, np = require("gguf", "local"), require("numpy", "local")

_REQUIRED = {
    "model_type": "llama",
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "rope_interleaved": False,
    "quantization_config": None,
    "auto_map": None,
}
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
}
_DTYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


def check(folder: Path, name: str) -> None:
    """Refuse a model that can't be converted faithfully. Its weights need not be there yet."""
    with _explained(name):
        _describe(folder)


def convert(folder: Path, target: Path, name: str) -> None:
    """Write the model in ``folder`` to ``target``, with one tensor in memory at a time."""
    with _explained(name):
        writer, config = _describe(folder)
        stored, shapes = dict(_tensors(folder)), _shapes(config)
        for key, shape in shapes.items():
            _expect(key in stored and stored[key].shape == shape, f"it has no {key} of shape {shape}")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rope = _rope_factors(config)
    tensors = {str(names.get_name(key, [".weight"])): stored[key] for key in shapes} | rope
    kinds, q8, f32 = {}, gguf.GGMLQuantizationType.Q8_0, gguf.GGMLQuantizationType.F32
    for key, data in tensors.items():
        kinds[key] = q8 if data.ndim == 2 and data.shape[1] % 32 == 0 else f32
        size = math.prod(gguf.quant_shape_to_byte_shape(data.shape, kinds[key]))
        writer.add_tensor_info(key, data.shape, np.dtype("f4"), size, kinds[key])
    bar = Progress(console=Console(stderr=True), redirect_stdout=False, redirect_stderr=False)
    with closing(writer), bar:
        writer.write_header_to_file(target)
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for key, data in bar.track(tensors.items(), description="Converting the model (once)"):
            # NumPy has no bfloat16, which is the upper half of a float32.
            values = (data.astype("u4") << 16).view("f4") if data.dtype.kind == "u" else data.astype("f4")
            if key.endswith(("attn_q.weight", "attn_k.weight")):
                # transformers rotates a head's two halves together; llama.cpp, neighbouring rows.
                rows = np.arange(len(values)).reshape(-1, 2, config["head_dim"] // 2)
                values = values[rows.transpose(0, 2, 1).ravel()]
            writer.write_tensor_data(gguf.quantize(values, kinds[key]))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OSError) as error:
        why = f"{error} is missing from its files" if isinstance(error, KeyError) else error
        raise ConfigError(
            f'Can\'t convert "{name}": {why}. Only SmolLM2 and Llama 3 models are converted. '
            "For any other, name a GGUF file or a repository of GGUF files."
        ) from error


def _expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _describe(folder: Path) -> tuple[gguf.GGUFWriter, dict[str, Any]]:
    """A writer that holds all but the tensors, and the configuration with its defaults filled in."""
    config = json.loads((folder / "config.json").read_bytes())
    for key, value in _REQUIRED.items():
        _expect(config.get(key, value) == value, f"its {key} is {config.get(key)!r}")
    heads = config["num_attention_heads"]
    config["head_dim"] = config.get("head_dim") or config["hidden_size"] // heads
    config["num_key_value_heads"] = config.get("num_key_value_heads") or heads
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    config["rope"] = {"rope_theta": config.get("rope_theta", 1e4), "rope_type": rope.get("type")} | rope
    _expect(config["rope"]["rope_type"] in (None, "default", "llama3"), f"its rope scaling is {rope}")
    writer = gguf.GGUFWriter(None, config["model_type"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(config["head_dim"])
    writer.add_value_length(config["head_dim"])
    writer.add_rope_dimension_count(config["head_dim"])
    writer.add_rope_freq_base(float(config["rope"]["rope_theta"]))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_tokenizer(writer, folder, config["vocab_size"])
    return writer, config


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    model, steps = tokenizer["model"], (tokenizer["pre_tokenizer"] or {}).get("pretokenizers", [])
    steps = [{key: value for key, value in step.items() if key != "trim_offsets"} for step in steps]
    known = [name for name, expected in _PRE_TOKENIZERS.items() if steps == expected]
    _expect(known and model["type"] == "BPE" and not tokenizer["normalizer"], "its tokenizer is unknown")
    tokens = {index: (text, gguf.TokenType.NORMAL) for text, index in model["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    _expect(max(tokens) < size, "its tokenizer has more tokens than its vocab_size")
    rows = [tokens.get(index, (f"[PAD{index}]", gguf.TokenType.UNUSED)) for index in range(size)]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(known[0])
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])
    special = gguf.SpecialVocab(folder, load_merges=True, n_vocab=size)
    _expect(special.chat_template, "it has no chat template, so it is not an instruction-tuned model")
    # A reply may end at several tokens, and GGUF has three places for them.
    generation = folder / "generation_config.json"
    stops = json.loads(generation.read_bytes()).get("eos_token_id") if generation.exists() else None
    ends: set[Any] = set(stops if isinstance(stops, list) else [stops])
    others = sorted(ends - {None, special.special_token_ids["eos"]})
    _expect(len(others) <= 2, "it has more than three end tokens")
    special.special_token_ids.update(zip(("eot", "eom"), others, strict=False))
    special.add_to_gguf(writer, quiet=True)


def _shapes(config: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    width, inner, vocabulary = config["hidden_size"], config["intermediate_size"], config["vocab_size"]
    q, kv = (config[f"num_{kind}_heads"] * config["head_dim"] for kind in ("attention", "key_value"))
    layer: dict[str, tuple[int, ...]] = {"input_layernorm": (width,), "post_attention_layernorm": (width,)}
    layer |= {"self_attn.q_proj": (q, width), "self_attn.k_proj": (kv, width)}
    layer |= {"self_attn.v_proj": (kv, width), "self_attn.o_proj": (width, q)}
    layer |= {"mlp.gate_proj": (inner, width), "mlp.up_proj": (inner, width), "mlp.down_proj": (width, inner)}
    shapes = {"model.embed_tokens.weight": (vocabulary, width), "model.norm.weight": (width,)}
    for index in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{index}.{key}.weight": shape for key, shape in layer.items()}
    # Without an output layer llama.cpp reuses the embeddings, which is right only if they are tied.
    return shapes if config.get("tie_word_embeddings") else shapes | {"lm_head.weight": (vocabulary, width)}


def _tensors(folder: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    for file in sorted(folder.glob("model*.safetensors")):
        raw = np.memmap(file, mode="r")
        start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
        _expect(start <= len(raw), f"{file.name} is damaged")
        for key, entry in json.loads(raw[8:start].tobytes()).items():
            if key != "__metadata__":
                first, last = (start + offset for offset in entry["data_offsets"])
                _expect(entry["dtype"] in _DTYPES, f"its {key} is stored as {entry['dtype']}")
                _expect(last <= len(raw), f"{file.name} is cut short")
                yield key, np.asarray(raw[first:last]).view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])


def _rope_factors(config: dict[str, Any]) -> dict[str, NDArray[Any]]:
    """Llama 3.1 slows the rotations that turn few times within its original context."""
    rope, size = config["rope"], config["head_dim"]
    if rope["rope_type"] != "llama3":
        return {}
    speeds = rope["rope_theta"] ** (-np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] * speeds / math.tau
    kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [1 / rope["factor"], 1])
    return {"rope_freqs.weight": 1 / kept}
