import os
import re
import subprocess
import sys
import typing
from pathlib import Path

import anthropic.types
import openai.types
import pytest
from anthropic.resources.messages.messages import DEPRECATED_MODELS
from openai.types.shared import chat_model

from promptboard.models.providers.registry import PROVIDERS
from promptboard.testing import ScriptedModel, use_model

ROOT = Path(__file__).parent.parent
# The examples of the guides run in tests/guides.
REFERENCE = [*ROOT.glob("README*.md"), *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [*REFERENCE, *sorted((ROOT / "docs/guides").rglob("*.md")), *ROOT.glob("examples/*/README.md")]


def examples(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))


def sample(schema):
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        return {name: sample(each) for name, each in schema["properties"].items()}
    return {"boolean": True, "integer": 1, "number": 1, "array": []}.get(schema.get("type"), "Some text.")


@pytest.mark.parametrize("page", [page for page in REFERENCE if examples(page)], ids=lambda page: page.name)
def test_examples_run(page):
    names = {"__name__": "example"}
    with use_model(ScriptedModel(lambda request: sample(request.schema or {}))):
        exec(compile(examples(page), page.name, "exec"), names)
    assert "pb" in names


def anchors(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    return {re.sub(r"[^\w -]", "", e.lower()).replace(" ", "-") for e in re.findall(r"(?m)^#+ (.*)", prose)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_its_heading(page):
    def is_broken(name, anchor):
        target = page.parent / name if name else page
        return not target.exists() or (anchor and anchor not in anchors(target))

    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    assert [link for link in links if is_broken(*link)] == []


def test_the_readmes_lead_to_every_page():
    linked = {
        (ROOT / e) for page in ROOT.glob("README*.md") for e in re.findall(r"\]\(([^)#]+)", page.read_text())
    }
    assert set((ROOT / "docs").rglob("*.md")) - linked == set()


def hosted_models():
    """Each hosted model that a page, an example or a message names, with the files that name it."""
    sources = [path for folder in ("src", "examples") for path in (ROOT / folder).rglob("*.py")]
    named = {}
    for path in (*PAGES, *(each for each in sources if "tests" not in each.parts)):
        for name in re.findall(rf"\b(?:{'|'.join(PROVIDERS)}):[a-z][\w.-]*\w", path.read_text()):
            named.setdefault(name, set()).add(path)
    return named


def openai_shutdowns():
    notes = Path(chat_model.__file__).read_text().partition("Deprecated values:")[2]
    return set(re.findall(r'"([\w.-]+)"', notes))


def test_named_models_are_current_in_the_pinned_sdks():
    assert "gpt-5-mini" in openai_shutdowns()
    gpt = {*typing.get_args(openai.types.ChatModel), *typing.get_args(openai.types.EmbeddingModel)}
    claude = set(typing.get_args(typing.get_args(anthropic.types.Model)[0]))
    current = {"openai": gpt - openai_shutdowns(), "anthropic": claude - DEPRECATED_MODELS.keys()}
    current["openai-responses"] = current["openai"]
    names = [name.split(":") for name in hosted_models()]
    assert {"openai", "anthropic"} <= {prefix for prefix, _ in names}
    assert [name for prefix, name in names if prefix in current and name not in current[prefix]] == []


def test_each_hosted_model_is_named_in_two_files_at_most():
    assert {name: files for name, files in hosted_models().items() if len(files) > 2} == {}


@pytest.mark.typing
def test_readme_example_is_type_checked_sync_and_async(tmp_path):
    blocking = examples(ROOT / "README.md")
    uses = """
from typing import assert_type

Team = Literal["payment", "vehicle", "hotel", "flight"]

async def use() -> None:
    assert_type(WAIT triage("x"), Team)
    assert_type((WAIT triage.replace(model="local").run("x")).output, Team)
    WAIT triage(5)  # type: ignore[arg-type]
    WAIT triage.run(text="x")  # type: ignore[call-arg]
"""
    awaited = re.sub(r"(?m)^team = .*", "", blocking.replace("def triage", "async def triage"))
    Path("blocking.py").write_text(blocking + uses.replace("WAIT ", ""))
    Path("awaited.py").write_text(awaited + uses.replace("WAIT", "await"))
    # From the root, mypy takes the project's strict settings, and its cache.
    command = [sys.executable, "-m", "mypy", tmp_path / "blocking.py", tmp_path / "awaited.py"]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | {"MYPYPATH": "src"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
