"""A model folder that is small enough to convert in every test."""

import json

import numpy as np
import pytest

CONFIG = {
    "model_type": "llama",
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "rms_norm_eps": 1e-5,
    "vocab_size": 8,
    "tie_word_embeddings": True,
    "bos_token_id": 0,
    "eos_token_id": 0,
}
TOKENIZER = {
    "model": {"type": "BPE", "vocab": {"<end>": 0, "a": 1, "b": 2, "ab": 3, "Ċ": 4}, "merges": ["a b"]},
    "added_tokens": [{"id": 0, "content": "<end>", "special": True}],
    "normalizer": None,
    "pre_tokenizer": {
        "pretokenizers": [
            {"type": "Digits", "individual_digits": True},
            {"type": "ByteLevel", "add_prefix_space": False, "use_regex": True},
        ]
    },
}
SHAPES = {
    "embed_tokens": (8, 32),
    "norm": (32,),
    "layers.0.input_layernorm": (32,),
    "layers.0.post_attention_layernorm": (32,),
    "layers.0.self_attn.q_proj": (32, 32),
    "layers.0.self_attn.k_proj": (16, 32),
    "layers.0.self_attn.v_proj": (16, 32),
    "layers.0.self_attn.o_proj": (32, 32),
    "layers.0.mlp.gate_proj": (64, 32),
    "layers.0.mlp.up_proj": (64, 32),
    "layers.0.mlp.down_proj": (32, 64),
}


def write_weights(folder, dtype="BF16", shapes=SHAPES):
    """Every row holds its own number, so that a reordering shows."""
    header, body = {}, b""
    for key, shape in shapes.items():
        rows = np.indices(shape)[0].astype("<f4")
        stored = {"BF16": (rows.view("<u4") >> 16).astype("<u2"), "F16": rows.astype("<f2")}.get(dtype, rows)
        offsets = [len(body), len(body) + stored.nbytes]
        header[f"model.{key}.weight"] = {"dtype": dtype, "shape": shape, "data_offsets": offsets}
        body += stored.tobytes()
    head = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(head).to_bytes(8, "little") + head + body)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPTBOARD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path, cache):
    (folder := tmp_path / "model").mkdir()
    return folder


@pytest.fixture
def llama(folder):
    chat = {"chat_template": "{% for m in messages %}{{ m.content }}{% endfor %}", "eos_token": "<end>"}
    for name, content in {"config": CONFIG, "tokenizer": TOKENIZER, "tokenizer_config": chat}.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    write_weights(folder)
    return folder
