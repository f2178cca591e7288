"""A real model for the tests: the first that can be had, since the hub's answers change from day to day."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from promptboard.errors import ConfigError
from promptboard.models.local import llama_server, weights

# The 2B comes last, as it is several times slower than the others.
NAMES = ["local:granite-350m", "local:HuggingFaceTB/SmolLM2-135M-Instruct", "local", "local:granite-2b"]


@dataclass(frozen=True)
class RealModel:
    name: str
    path: Path

    def needs_350m(self) -> None:
        """For a test of what an answer says, and not only of its shape."""
        if self.name != NAMES[0]:
            pytest.skip(f"This checks what the 350M answers. It can't be had, and {self.name} stands in.")


def first_available() -> RealModel:
    """A conversion that fails is a bug, so only a model that can't be fetched is passed over."""
    reasons = []
    for name in NAMES:
        try:
            llama_server.check_installed()
            return RealModel(name, weights.gguf_path(weights.resolve(name.partition(":")[2])))
        except ConfigError as error:
            if "Can't convert" in str(error):
                raise
            reasons.append(str(error))
    message = f"No real model can be had: {' '.join(dict.fromkeys(reasons))}"
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)


@pytest.fixture(scope="session")
def real() -> RealModel:
    model = first_available()
    with pytest.MonkeyPatch.context() as patch:
        # Threads spin while they wait for one that another test keeps off its core.
        patch.setattr(llama_server, "_threads", lambda: 1)
        llama_server.serve(model.path)
    return model


@pytest.fixture
def served(real) -> llama_server.LlamaServer:
    return llama_server.serve(real.path)


@pytest.fixture
def default_model(real, isolated, monkeypatch) -> None:
    """Prompts that name no model get the real one."""
    monkeypatch.setenv("PROMPTBOARD_MODEL", real.name)
