import json
import platform
import signal
import subprocess
import sys
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import gguf
import httpx2
import huggingface_hub
import numpy as np
import pytest
from test_real_model import REPOSITORY, served  # noqa: F401 (a fixture)

from promptboard.errors import ConfigError
from promptboard.models.llama_server import serve, token_counter
from promptboard.models.weights import cached_gguf_path, gguf_path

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


def write_weights(folder, dtype="BF16"):
    """Every row holds its own number, so that a reordering shows."""
    header, body = {}, b""
    for key, shape in SHAPES.items():
        rows = np.indices(shape)[0].astype("<f4")
        stored = {"BF16": (rows.view("<u4") >> 16).astype("<u2"), "F16": rows.astype("<f2")}.get(dtype, rows)
        offsets = [len(body), len(body) + stored.nbytes]
        header[f"model.{key}.weight"] = {"dtype": dtype, "shape": shape, "data_offsets": offsets}
        body += stored.tobytes()
    head = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(head).to_bytes(8, "little") + head + body)


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def gguf_files(folder, *names):
    for name in names:
        (folder / name).write_bytes(b"GGUF")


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


@pytest.fixture
def hub(folder, monkeypatch):
    """A hub whose every repository is ``folder``. It lists the files fetched, or raises its ``error``."""
    state = SimpleNamespace(fetched=[], error=None)

    def model_info(repo, **_):
        if state.error:
            raise state.error
        return SimpleNamespace(
            sha="0", siblings=[SimpleNamespace(rfilename=f.name) for f in folder.iterdir()]
        )

    def snapshot_download(repo, *, allow_patterns, **_):
        state.fetched += allow_patterns
        return str(folder)

    monkeypatch.setattr(huggingface_hub, "model_info", model_info)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    return state


@pytest.mark.parametrize("dtype", ["BF16", "F16", "F32"])
def test_conversion_keeps_values_and_interleaves_rotary_rows(llama, dtype):
    write_weights(llama, dtype)
    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(gguf_path(str(llama))).tensors}

    def rows(name):
        tensor = tensors[f"blk.0.{name}.weight"]
        assert tensor.tensor_type == gguf.GGMLQuantizationType.Q8_0
        return gguf.dequantize(tensor.data, tensor.tensor_type)[:, 0].round().tolist()

    assert len(tensors) == len(SHAPES)
    assert rows("attn_v") == list(range(16))
    assert rows("attn_k") == rows("attn_q")[:16] == [0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15]
    assert tensors["output_norm.weight"].data.tolist() == list(range(32))


def test_a_folder_is_converted_once_and_again_when_it_changes(llama, cache):
    assert cached_gguf_path(str(llama)) is None
    first = gguf_path(str(llama))
    written = first.stat().st_mtime_ns
    assert gguf_path(str(llama)) == cached_gguf_path(str(llama)) == first
    assert first.stat().st_mtime_ns == written
    edit(llama / "config.json", max_position_embeddings=1024)
    second = gguf_path(str(llama))
    assert second != first
    assert list(cache.glob("*.gguf")) == [second]


@pytest.mark.parametrize(
    ("file", "changes", "message"),
    [
        ("config", {"model_type": "qwen2"}, "model_type is 'qwen2'"),
        ("config", {"attention_bias": True}, "attention_bias"),
        ("config", {"rope_scaling": {"type": "yarn"}}, "rope scaling"),
        ("config", {"tie_word_embeddings": False}, "no lm_head.weight"),
        ("config", {"intermediate_size": 96}, "gate_proj.weight of shape"),
        ("config", {"vocab_size": 2}, "more tokens"),
        ("tokenizer", {"pre_tokenizer": None}, "tokenizer is unknown"),
        ("tokenizer_config", {"chat_template": None}, "no chat template"),
    ],
)
def test_a_model_that_would_be_converted_wrongly_is_refused(llama, cache, file, changes, message):
    edit(llama / f"{file}.json", **changes)
    with pytest.raises(ConfigError, match=f"{message}.*name a GGUF file"):
        gguf_path(str(llama))
    assert not list(cache.glob("*.gguf"))


@pytest.mark.parametrize(("kept", "message"), [(0, "empty"), (20, "damaged"), (-1, "cut short")])
def test_damaged_safetensors_are_refused(llama, kept, message):
    file = llama / "model.safetensors"
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(ConfigError, match=message):
        gguf_path(str(llama))


def test_an_interrupted_conversion_leaves_nothing(llama, cache, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(gguf, "quantize", interrupt)
    with pytest.raises(KeyboardInterrupt):
        gguf_path(str(llama))
    assert [file for file in cache.iterdir() if file.suffix != ".lock"] == []


def test_a_killed_conversion_is_never_used_and_is_cleared_by_the_next(llama, cache):
    script = (
        "import gguf, os, sys; from promptboard.models.weights import gguf_path\n"
        "gguf.quantize = lambda *_: os._exit(9); gguf_path(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, llama], capture_output=True).returncode == 9
    assert cached_gguf_path(str(llama)) is None
    whole = gguf_path(str(llama))
    assert len(gguf.GGUFReader(whole).tensors) == len(SHAPES)
    assert [file for file in cache.iterdir() if file.suffix != ".lock"] == [whole]


@pytest.mark.parametrize("kept", [4, 200, -2000])
def test_a_damaged_gguf_is_an_error_and_not_a_crash(llama, tmp_path, capfd, kept):
    (damaged := tmp_path / "damaged.gguf").write_bytes(gguf_path(str(llama)).read_bytes()[:kept])
    capfd.readouterr()
    with pytest.raises(ConfigError, match=r"can't load .*damaged\.gguf"):
        serve(damaged)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("page.gguf", "not a GGUF file"),
        ("models/missing.gguf", "No model file or folder"),
        ("model", "no GGUF file and no model.safetensors"),
        ("", "No model file or folder"),
    ],
)
def test_a_name_that_is_no_model_is_refused_without_the_hub(hub, tmp_path, monkeypatch, name, message):
    hub.error = AssertionError("the hub was asked")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.gguf").write_text("<html>")
    with pytest.raises(ConfigError, match=message):
        gguf_path(name)
    assert cached_gguf_path(name) is None


@pytest.mark.parametrize(
    ("files", "suffix", "fetched"),
    [
        (["m-F16.gguf", "m-Q8_0.gguf", "m-Q4_K_M.gguf"], "", ["m-Q4_K_M.gguf"]),
        (["m-F16.gguf", "m-q8_0.gguf"], "", ["m-q8_0.gguf"]),
        (["m.gguf", "mmproj-Q8_0.gguf"], "", ["m.gguf"]),
        (["m-BF16.gguf", "m-F16.gguf"], ":f16", ["m-F16.gguf"]),
        (["a.gguf", "m-Q4_K_M.gguf"], "/a.gguf", ["a.gguf"]),
        (shards := ["m-00001-of-00002.gguf", "m-00002-of-00002.gguf"], "", shards),
    ],
)
def test_only_the_chosen_gguf_is_downloaded_and_then_works_offline(hub, folder, files, suffix, fetched):
    gguf_files(folder, *files)
    assert gguf_path(f"owner/repo{suffix}") == folder / fetched[0]
    hub.error = httpx2.ConnectError("offline")
    assert gguf_path(f"owner/repo{suffix}") == folder / fetched[0]
    assert hub.fetched == fetched


@pytest.mark.parametrize("suffix", ["", ":Q2_K", "/c.gguf"])
def test_an_unclear_choice_lists_the_files(hub, folder, suffix):
    gguf_files(folder, "a.gguf", "b.gguf")
    with pytest.raises(ConfigError, match=r"Name one of: a\.gguf, b\.gguf"):
        gguf_path(f"owner/repo{suffix}")


def test_an_unsupported_repository_is_refused_before_its_weights_are_downloaded(hub, llama):
    edit(llama / "config.json", model_type="qwen2")
    with pytest.raises(ConfigError, match="qwen2"):
        gguf_path("owner/repo")
    assert "model.safetensors" not in hub.fetched


def test_an_unreachable_hub_is_named(hub):
    hub.error = httpx2.ConnectError("offline")
    with pytest.raises(ConfigError, match="can't be reached"):
        gguf_path("owner/repo")


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize(("interrupted", "code"), [(False, 0), (True, 130)])
def test_a_process_with_a_server_ends_silently(llama, interrupted, code):
    script = (
        "import pathlib, sys; from promptboard.models.llama_server import serve\n"
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "serve(pathlib.Path(sys.argv[1]))\n"
        "try: print('ready', flush=True); sys.stdin.read()\n"
        "except KeyboardInterrupt: sys.exit(130)"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script, gguf_path(str(llama))], **pipes) as process:
        assert process.stdout.readline() == b"ready\n"
        if interrupted:
            process.send_signal(signal.SIGINT)
        assert (*process.communicate(), process.returncode) == (b"", b"", code)


def test_the_real_model_answers_on_loopback_and_only_with_its_key(served):  # noqa: F811
    path = gguf_path(REPOSITORY)
    address = urlsplit(served.base_url)

    def ask(key):
        messages = [{"role": "user", "content": "What is the capital of France?"}]
        body = json.dumps({"messages": messages, "temperature": 0, "max_tokens": 12})
        connection = HTTPConnection(address.netloc)
        connection.request(
            "POST", f"{address.path}/chat/completions", body, {"Authorization": f"Bearer {key}"}
        )
        return json.load(connection.getresponse())

    assert "Paris" in ask(served.api_key)["choices"][0]["message"]["content"]
    assert ask("wrong")["error"]["code"] == 401
    assert (address.hostname, served.context) == ("127.0.0.1", 8192)
    assert serve(path) is served
    assert token_counter(path)("Hello world") == 2


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs on_exit")
@pytest.mark.usefixtures("served")
def test_neither_a_fork_nor_an_open_request_holds_up_the_exit():
    script = """
import json, os, sys, http.client, pathlib
from promptboard.models.llama_server import serve
served = serve(pathlib.Path(sys.argv[1]))
if not os.fork():
    sys.exit(3)
status = os.waitstatus_to_exitcode(os.wait()[1])
connection = http.client.HTTPConnection(served.base_url.split("/")[2])
body = json.dumps({"prompt": "Once", "max_tokens": 8000, "ignore_eos": True, "stream": True})
connection.request("POST", "/v1/completions", body, {"Authorization": f"Bearer {served.api_key}"})
reply = connection.getresponse()
print(status, reply.status)
sys.exit(4)
"""
    path = gguf_path(REPOSITORY)
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", script, path], capture_output=True, timeout=120
    )
    assert (done.returncode, done.stdout, done.stderr) == (4, b"3 200\n", b"")
