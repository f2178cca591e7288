import pytest


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """Each test has its own folder, and no model from the environment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PROMPTBOARD_MODEL", raising=False)
