import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from promptboard.testing import ScriptedModel, use_model

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))


def sample(schema):
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        return {name: sample(each) for name, each in schema["properties"].items()}
    return {"boolean": True, "integer": 1, "number": 1, "array": []}.get(schema.get("type"), "Some text.")


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page):
    names = {"__name__": "example"}
    with use_model(ScriptedModel(lambda request: sample(request.schema or {}))):
        exec(compile(examples(page), page.name, "exec"), names)
    assert "pb" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.typing
def test_readme_example_is_type_checked_sync_and_async(tmp_path):
    blocking = examples(ROOT / "README.md")
    uses = """
from typing import assert_type

async def use() -> None:
    assert_type(WAIT triage("x"), Literal["flight", "hotel"])
    assert_type((WAIT triage.replace(model="local").run("x")).output, Literal["flight", "hotel"])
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
