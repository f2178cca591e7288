import pytest

from tests.support.batch_server import BatchServer

KEY = "sk-test-key-123"
# With these, no test waits for a provider's pace.
QUICK = {
    "tracking.FIRST_POLL": 0.005,
    "tracking.LONGEST_POLL": 0.01,
    "submission.HEARTBEAT": 0.01,
    "submission.RATE_LIMIT_WAIT": 0,
    "dispatcher.RETRY_WAIT": 0,
    "reruns.REPEAT_CHECK_WAIT": 0,
}


@pytest.fixture
def server(monkeypatch):
    """What `openai:` and `anthropic:` models reach."""
    for name, value in QUICK.items():
        monkeypatch.setattr(f"promptboard.evals.batch.{name}", value)
    monkeypatch.setattr("promptboard.store.batches.SILENCE", {"claimed": 0.05, "creating": 0.05})
    # Looking for each suite's name in every module would take a fifth of these tests' time.
    monkeypatch.setattr("promptboard.evals.suite.target_name", lambda found: None)
    with BatchServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", running.url.removesuffix("/v1"))
        monkeypatch.setenv("DEEPSEEK_BASE_URL", running.url.replace("/v1", "/deepseek"))
        for provider in ("OPENAI", "ANTHROPIC", "DEEPSEEK"):
            monkeypatch.setenv(f"{provider}_API_KEY", KEY)
        yield running
        running.is_held = False
    assert running.problems == []
