"""Write a Llama or Granite model in safetensors as a Q8_0 GGUF file, without torch."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import Progress

from promptboard.core.extras import require
from promptboard.core.i18n import tr
from promptboard.errors import ConfigError
from promptboard.models.local.architectures import (
    ARCHITECTURES,
    Config,
    expect,
    llama_tensors,
    validate_config,
)
from promptboard.models.local.vocabulary import add_tokenizer

if TYPE_CHECKING:
    import gguf
    import numpy as np
    from numpy.typing import NDArray
else:
    gguf, np = require("gguf", "local"), require("numpy", "local")

_DTYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


def check(folder: Path, name: str) -> None:
    """Refuse a model that can't be converted faithfully. Its weights need not be there yet."""
    with _conversion_errors(name):
        _create_writer(folder)


def convert(folder: Path, target: Path, name: str, *, quantize: bool = True) -> None:
    """Write the model in ``folder`` to ``target``, with one tensor in memory at a time.

    Without ``quantize`` its matrices are F16, which separates bugs from Q8_0's rounding.
    """
    with _conversion_errors(name):
        writer, config = _create_writer(folder)
        stored = llama_tensors(dict(_tensors(folder)), config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rope = _rope_factors(config)
    tensors = {str(names.get_name(key, [".weight"])): data for key, data in stored.items()} | rope
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0 if quantize else gguf.LlamaFileType.MOSTLY_F16)
    matrix = gguf.GGMLQuantizationType.Q8_0 if quantize else gguf.GGMLQuantizationType.F16
    kinds, f32 = {}, gguf.GGMLQuantizationType.F32
    for key, data in tensors.items():
        kinds[key] = matrix if data.ndim == 2 and data.shape[1] % 32 == 0 else f32
        size = math.prod(gguf.quant_shape_to_byte_shape(data.shape, kinds[key]))
        writer.add_tensor_info(key, data.shape, np.dtype("f4"), size, kinds[key])
    bar = Progress(console=Console(stderr=True), redirect_stdout=False, redirect_stderr=False)
    with closing(writer), bar:
        writer.write_header_to_file(target)
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for key, data in bar.track(tensors.items(), description=tr("Converting the model (once)")):
            # NumPy has no bfloat16, which is the upper half of a float32.
            values = (data.astype("u4") << 16).view("f4") if data.dtype.kind == "u" else data.astype("f4")
            if key.endswith(("attn_q.weight", "attn_k.weight")):
                # transformers rotates a head's two halves together; llama.cpp, neighbouring rows.
                rows = np.arange(len(values)).reshape(-1, 2, config["head_dim"] // 2)
                values = values[rows.transpose(0, 2, 1).ravel()]
            writer.write_tensor_data(gguf.quantize(values, kinds[key]))


@contextmanager
def _conversion_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, OSError) as error:
        reason = (
            tr("{error} is missing from its files", error=error) if isinstance(error, KeyError) else error
        )
        raise ConfigError(
            tr(
                'Can\'t convert "{name}": {reason}. Only SmolLM2, Llama 3 and dense Granite models are '
                "converted. For any other, name a GGUF file or a repository of GGUF files.",
                name=name,
                reason=reason,
            )
        ) from error


def _create_writer(folder: Path) -> tuple[gguf.GGUFWriter, Config]:
    """A writer with everything but the tensors, and the validated configuration."""
    config = validate_config(json.loads((folder / "config.json").read_bytes()))
    architecture = ARCHITECTURES[config["model_type"]]
    writer = gguf.GGUFWriter(None, architecture)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(config["head_dim"])
    writer.add_value_length(config["head_dim"])
    writer.add_rope_dimension_count(config["head_dim"])
    writer.add_rope_freq_base(float(config["rope"]["rope_theta"]))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    if architecture == "granite":
        writer.add_attention_scale(float(config["attention_multiplier"]))
        writer.add_embedding_scale(float(config["embedding_multiplier"]))
        writer.add_residual_scale(float(config["residual_multiplier"]))
        writer.add_logit_scale(float(config["logits_scaling"]))
    add_tokenizer(writer, folder, config["vocab_size"], keep_tags=architecture == "granite")
    return writer, config


def _tensors(folder: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    for file in sorted(folder.glob("model*.safetensors")):
        raw = np.memmap(file, mode="r")
        start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
        expect(start <= len(raw), tr("{file} is damaged", file=file.name))
        for key, entry in json.loads(raw[8:start].tobytes()).items():
            if key != "__metadata__":
                first, last = (start + offset for offset in entry["data_offsets"])
                expect(
                    entry["dtype"] in _DTYPES,
                    tr("its {key} is stored as {dtype}", key=key, dtype=entry["dtype"]),
                )
                expect(last <= len(raw), tr("{file} is cut short", file=file.name))
                yield key, np.asarray(raw[first:last]).view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])


def _rope_factors(config: Config) -> dict[str, NDArray[Any]]:
    """Llama 3.1 slows the rotations that turn few times within its original context."""
    rope, size = config["rope"], config["head_dim"]
    if rope["rope_type"] != "llama3":
        return {}
    speeds = rope["rope_theta"] ** (-np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] * speeds / math.tau
    scales = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [1 / rope["factor"], 1])
    return {"rope_freqs.weight": 1 / scales}
