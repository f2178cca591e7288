import pytest

from promptboard.core.credentials import credentials_in, masked, unmasked

KEY = "Zq81xPlanted77"


@pytest.mark.parametrize(
    "settings",
    [
        {"api_key": KEY},
        {"extra_body": {"apiKey": KEY}},
        {"aws_secret_access_key": KEY},
        {"Ocp-Apim-Subscription-Key": KEY},
        {"extra_headers": {"Authorization": f"Basic {KEY}"}},
        {"extra_headers": {"X-Gateway": KEY}},
        {"mcp_servers": [{"authorization_token": KEY}]},
        {"data_sources": [{"authentication": {"type": "api_key", "key": KEY}}]},
        {"credentials": {"user": KEY}},
        {"db": f"postgresql://ada:{KEY}@db/shop"},
        {"server_url": f"https://tools.example/mcp?v=1&token={KEY}"},
        {"connection_string": f"Endpoint=https://a.example;AccountKey={KEY};Port=1"},
        {"server_url": f"https://tools.example/mcp?sig={KEY}%3D"},
        {"repository": f"https://{KEY}00@git.example/shop"},
        {"token": f"p@ss!{KEY}"},
        {"headers": [["Authorization", f"Basic {KEY}"]]},
        {"config": f'{{"provider": "a", "api_key": "{KEY}"}}'},
        {"args": ["--api-key", KEY, "--quiet"]},
        {"args": [f"--api-key={KEY}"]},
        {"note": f"sk-{KEY}"},
        {"note": f"Bearer {KEY}"},
    ],
    ids=str,
)
def test_credential_is_found_masked_and_put_back(settings):
    safe = masked(settings)
    assert KEY not in str(safe) and any(KEY in secret for _, secret in credentials_in(settings))
    assert (masked(safe), credentials_in(safe), unmasked(safe, settings)) == (safe, [], settings)


def test_value_of_a_secret_variable_is_masked_under_any_name(monkeypatch):
    monkeypatch.setenv("SEARCH_TOKEN", KEY)
    assert KEY not in str(masked({"search": KEY}))


def test_ordinary_settings_are_unchanged():
    settings = {
        "max_tokens": 5,
        "adapter": "hf_llama3_adapter_v2",
        "stop": ["***", "sk-learn-is-a-library"],
        "eos_token": "<|end_of_text|>",
        "prompt_cache_key": "triage-2026-01-01",
        "filters": {"key": "genre"},
        "schema": {"properties": {"password": {"type": "string", "description": "As typed"}}},
    }
    assert masked(settings) == settings == unmasked(settings, {"stop": settings["stop"]} | settings)


def test_a_key_may_differ_between_machines_but_a_doubtful_value_may_not():
    assert masked({"api_key": KEY}) == masked({"api_key": ""}) == masked({"api_key": None})
    old, new = {"model_key": "small-model-2025"}, {"model_key": "large-model-2026"}
    assert masked(old) != masked(new) and masked("sk-support-v2-2024") != masked("sk-support-v3-2024")
    with pytest.raises(LookupError):
        unmasked(masked(old), new)
