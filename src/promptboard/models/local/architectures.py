"""The architectures that can be converted: what their configuration must say, and which tensors they have."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from promptboard.core.i18n import and_list, tr

if TYPE_CHECKING:
    from numpy.typing import NDArray

Config = dict[str, Any]

# From transformers' model_type to llama.cpp's architecture. With neither Mamba layers nor experts,
# a hybrid Granite is a plain one whose tensors have other names.
ARCHITECTURES = {"llama": "llama", "granite": "granite", "granitemoehybrid": "granite"}
_REQUIRED = {
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "rope_interleaved": False,
    "quantization_config": None,
    "auto_map": None,
}
_GRANITE_SCALES = ("attention_multiplier", "embedding_multiplier", "residual_multiplier", "logits_scaling")


def expect(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def validate_config(stored: Config) -> Config:
    """The configuration with its defaults filled in. Raises a ValueError if it can't be converted."""
    config = dict(stored)
    kind = config.setdefault("model_type", "llama")
    expect(kind in ARCHITECTURES, tr("its model_type is {kind!r}", kind=kind))
    for key, value in _REQUIRED.items():
        expect(config.get(key, value) == value, tr("its {key} is {value!r}", key=key, value=config.get(key)))
    if config["model_type"] == "granitemoehybrid":
        _check_hybrid(config)
        config["intermediate_size"] = config["shared_intermediate_size"]
    if ARCHITECTURES[config["model_type"]] == "granite":
        for key in _GRANITE_SCALES:
            # llama.cpp reads a scale of 0 as "not set".
            expect(config.setdefault(key, 1.0), tr("its {key} is {value!r}", key=key, value=config[key]))
    heads = config["num_attention_heads"]
    config["head_dim"] = config.get("head_dim") or config["hidden_size"] // heads
    config["num_key_value_heads"] = config.get("num_key_value_heads") or heads
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    config["rope"] = {"rope_theta": config.get("rope_theta", 1e4), "rope_type": rope.get("type")} | rope
    expect(
        config["rope"]["rope_type"] in (None, "default", "llama3"),
        tr("its rope scaling is {rope}", rope=rope),
    )
    return config


def _check_hybrid(config: Config) -> None:
    # transformers takes a missing list to mean that every layer is a Mamba layer.
    others = set(config.get("layer_types") or ["mamba"]) - {"attention", "full_attention"}
    expect(not others, tr("it has {names} layers", names=and_list(sorted(others))))
    expect(not config["num_local_experts"], tr("it is a mixture of experts"))
    positions = config.get("position_embedding_type")
    expect(positions == "rope", tr("its position_embedding_type is {positions!r}", positions=positions))


def llama_tensors(stored: Mapping[str, NDArray[Any]], config: Config) -> dict[str, NDArray[Any]]:
    """The tensors that llama.cpp needs, under the names that they have in a Llama model."""
    found = dict(stored)
    for key, data in stored.items():
        if key.endswith("shared_mlp.input_linear.weight"):
            layer, half = key.removesuffix("shared_mlp.input_linear.weight"), len(data) // 2
            found[f"{layer}mlp.gate_proj.weight"] = data[:half]
            found[f"{layer}mlp.up_proj.weight"] = data[half:]
        elif key.endswith("shared_mlp.output_linear.weight"):
            found[key.replace("shared_mlp.output_linear", "mlp.down_proj")] = data
    shapes = _shapes(config)
    for key, shape in shapes.items():
        expect(
            key in found and found[key].shape == shape,
            tr("it has no {key} of shape {shape}", key=key, shape=shape),
        )
    return {key: found[key] for key in shapes}


def _shapes(config: Config) -> dict[str, tuple[int, ...]]:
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
