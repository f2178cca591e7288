import json
import os
import subprocess
import sys
from types import SimpleNamespace

import gguf
import httpx2
import huggingface_hub
import pytest
from jinja2 import Template

import promptboard as pb
from promptboard.errors import ConfigError
from promptboard.models.local.weights import cached_gguf_path, gguf_path, resolve
from tests.support.real_models import first_available
from tests.support.tiny_model import SHAPES, TOKENIZER, write_weights

HYBRID = {
    "model_type": "granitemoehybrid",
    "layer_types": ["attention"],
    "num_local_experts": 0,
    "position_embedding_type": "rope",
    "shared_intermediate_size": 32,
}
HYBRID_SHAPES = {key: shape for key, shape in SHAPES.items() if ".mlp." not in key} | {
    "layers.0.shared_mlp.input_linear": (64, 32),
    "layers.0.shared_mlp.output_linear": (32, 32),
}


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def gguf_files(folder, *names):
    for name in names:
        (folder / name).write_bytes(b"GGUF")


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
    # Another test may have started the real model of the same name.
    monkeypatch.setattr("promptboard.models.local.adapter._servers", {})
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


def test_granite_keeps_its_scales_and_has_its_stacked_matrix_split(llama):
    edit(
        llama / "config.json", **HYBRID, attention_multiplier=0.25, embedding_multiplier=12, logits_scaling=4
    )
    write_weights(llama, shapes=HYBRID_SHAPES)
    reader = gguf.GGUFReader(gguf_path(str(llama)))
    rows = {t.name: gguf.dequantize(t.data, t.tensor_type).round() for t in reader.tensors}

    keys = ("attention.scale", "embedding_scale", "residual_scale", "logit_scale", "feed_forward_length")
    assert [reader.fields[f"granite.{key}"].contents() for key in keys] == [0.25, 12, 1, 4, 32]
    assert rows["blk.0.ffn_gate.weight"][:, 0].tolist() == list(range(32))
    assert rows["blk.0.ffn_up.weight"][:, 0].tolist() == list(range(32, 64))
    assert rows["blk.0.ffn_down.weight"].shape == (32, 32)


@pytest.mark.parametrize(("config", "kind"), [({}, "CONTROL"), ({"model_type": "granite"}, "USER_DEFINED")])
def test_granites_special_tokens_that_are_xml_tags_stay_in_replies(llama, config, kind):
    edit(llama / "config.json", **config)
    added = [
        {"id": n, "content": text, "special": True} for n, text in [(0, "<end>"), (5, "<xml>"), (6, "<|x|>")]
    ]
    edit(llama / "tokenizer.json", added_tokens=added)
    kinds = gguf.GGUFReader(gguf_path(str(llama))).fields["tokenizer.ggml.token_type"].contents()
    assert [gguf.TokenType(kinds[n]).name for n in (0, 5, 6)] == ["CONTROL", kind, "CONTROL"]


def test_granite_3s_template_gains_the_tool_calls_that_it_asks_for(llama):
    template = (
        "{# respond only with <|tool_call|> followed by a JSON list #}{% for message in messages %}"
        "{{- '<|start_of_role|>' + message['role'] + '<|end_of_role|>' + message['content'] "
        "+ '<|end_of_text|>' }}{% endfor %}"
    )
    edit(llama / "tokenizer_config.json", chat_template=template)
    converted = gguf.GGUFReader(gguf_path(str(llama))).fields["tokenizer.chat_template"].contents()
    calls = [{"name": "add", "arguments": {"a": 1}}, {"name": "now", "arguments": {}}]
    plain = [{"role": "assistant", "content": "Hello."}]
    calling = [{"role": "assistant", "content": None, "tool_calls": [{"function": each} for each in calls]}]

    assert Template(converted).render(messages=plain) == Template(template).render(messages=plain)
    assert Template(converted).render(messages=calling) == (
        f"<|start_of_role|>assistant<|end_of_role|><|tool_call|>{json.dumps(calls)}<|end_of_text|>"
    )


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
        ("config", HYBRID | {"layer_types": ["mamba"]}, "it has mamba layers"),
        ("config", HYBRID | {"layer_types": None}, "it has mamba layers"),
        ("config", HYBRID | {"num_local_experts": 4}, "mixture of experts"),
        ("config", HYBRID | {"position_embedding_type": "nope"}, "position_embedding_type"),
        ("config", {"model_type": "granitemoe"}, "model_type is 'granitemoe'"),
        ("config", {"model_type": "granite", "residual_multiplier": 0}, "residual_multiplier is 0"),
        ("tokenizer", {"model": TOKENIZER["model"] | {"ignore_merges": True}}, "tokenizer is unknown"),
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
        "import gguf, os, sys; from promptboard.models.local.weights import gguf_path\n"
        "gguf.quantize = lambda *_: os._exit(9); gguf_path(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, llama], capture_output=True).returncode == 9
    assert cached_gguf_path(str(llama)) is None
    whole = gguf_path(str(llama))
    assert len(gguf.GGUFReader(whole).tensors) == len(SHAPES)
    assert [file for file in cache.iterdir() if file.suffix != ".lock"] == [whole]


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


def refusal(status):
    response = httpx2.Response(status, request=httpx2.Request("GET", "https://hub.invalid"))
    return huggingface_hub.errors.HfHubHTTPError("Refused.\nOn two lines.", response=response)


@pytest.mark.parametrize("status", [403, 404, 503])
def test_a_refused_model_is_reported_in_one_line_that_names_the_others(hub, status):
    hub.error = refusal(status)
    with pytest.raises(ConfigError) as caught:
        pb.Model("local:granite-350m").warm()
    assert str(caught.value) == (
        f'The Hugging Face hub refused "ibm-granite/granite-4.0-350m" (status {status}). '
        "Try again later, or name another model: local:granite-2b, local."
    )


def test_a_refused_file_is_not_taken_for_a_lost_connection(hub, llama, monkeypatch):
    def download(*_, **__):
        raise huggingface_hub.errors.LocalEntryNotFoundError("Not in the cache.") from refusal(403)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    with pytest.raises(ConfigError, match=r"refused .* local:granite-350m, local:granite-2b\.$"):
        pb.Model("local").warm()


@pytest.mark.parametrize("name", ["granite-350", "owner/missing"])
def test_an_unknown_name_gets_the_built_in_ones(hub, name):
    hub.error = refusal(404)
    with pytest.raises(ConfigError, match="built-in models are local:granite-350m, local:granite-2b, local"):
        gguf_path(name)


@pytest.mark.parametrize("error", [json.JSONDecodeError("Expecting value", "<html>", 0), KeyError("id")])
def test_an_answer_that_is_not_the_hubs_is_named(hub, error):
    hub.error = error
    with pytest.raises(ConfigError, match="not a list of files"):
        gguf_path("owner/repo")


@pytest.mark.parametrize("name", ["model.gguf", "model.safetensors"])
def test_weights_copied_over_a_folders_own_get_no_stored_replies(tmp_path, name):
    (tmp_path / name).write_bytes(b"GGUF")
    adapter = pb.Model(f"local:{tmp_path}")._connect()
    before = adapter.endpoint
    (tmp_path / "notes.txt").touch()
    assert adapter.endpoint == before
    os.utime(tmp_path / name, (1, 1))
    assert adapter.endpoint != before


def test_local_alone_keeps_the_key_of_its_stored_replies():
    assert pb.Model("local")._connect().endpoint == "HuggingFaceTB/SmolLM2-360M-Instruct"


def test_judge_of_the_tested_models_family_is_refused_before_any_download(hub):
    @pb.prompt
    def story(subject: str) -> str:
        """Write a story."""

    suite = pb.Suite(story, [{"subject": "rain", "rubric": "Is it a story?"}], judge="local:granite-2b")
    with pytest.raises(ConfigError, match=r"same family \(Granite\)"):
        suite.run(model="local:granite-350m")
    assert hub.fetched == []


def test_a_folder_takes_a_built_in_name_only_if_it_holds_a_model_and_then_warns(tmp_path, recwarn):
    (folder := tmp_path / "granite-2b").mkdir()
    (folder / "report.html").touch()
    assert resolve("granite-2b") == "ibm-granite/granite-3.3-2b-instruct"
    gguf_files(folder, "mine.gguf")
    assert gguf_path(resolve("./granite-2b")) == folder / "mine.gguf"
    assert not recwarn.list
    with pytest.warns(UserWarning, match=r"local:\./granite-2b for this one, or local:ibm-granite/"):
        assert gguf_path(resolve("granite-2b")) == folder / "mine.gguf"


def test_real_model_tests_take_the_next_model_when_one_is_refused(hub, llama, monkeypatch):
    offered = huggingface_hub.model_info

    def model_info(repo, **_):
        hub.error = refusal(403) if "granite" in repo else None
        return offered(repo)

    monkeypatch.setattr(huggingface_hub, "model_info", model_info)
    model = first_available()
    assert "SmolLM2" in model.name
    with pytest.raises(pytest.skip.Exception, match="stands in"):
        model.needs_350m()


@pytest.mark.parametrize(("ci", "outcome"), [("1", pytest.fail), ("", pytest.skip)])
def test_real_model_tests_fail_in_ci_when_no_model_can_be_had(hub, monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    hub.error = refusal(403)
    with pytest.raises(outcome.Exception, match="No real model can be had"):
        first_available()
