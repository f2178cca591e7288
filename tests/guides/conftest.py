import pytest

from tests.support.guides import ROOT, Reader

MODELS = {"local:granite-350m": "openai:small", "local:granite-2b": "openai:large"}


@pytest.fixture
def follow(server, cli):
    """Follows a guide with `server` in place of the local models, and gives what was printed."""

    def run(name):
        return [done.stdout for _, done in Reader(cli, MODELS).follow(ROOT / "docs/guides" / name)]

    return run
