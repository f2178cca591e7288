"""What another app gets from the wheel, away from the checkout."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

PROJECT = Path(__file__).parent.parent
PACKAGE = PROJECT / "src" / "homework"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, PROJECT]
    built = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    assert built.returncode == 0, built.stdout + built.stderr
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


@pytest.mark.parametrize("pattern", ["py.typed", "*.toml", "page/*.*", "cases/*.*", "sample/*.*"])
def test_wheel_holds_the_files_that_are_not_imported(site, pattern):
    wanted = {path.name for path in PACKAGE.glob(pattern)}

    assert wanted
    assert {path.name for path in (site / "homework").glob(pattern)} == wanted


def test_another_app_runs_the_steps_as_the_readme_shows(site, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (PROJECT / "README.md").read_text("utf-8"), re.DOTALL)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PROMPTBOARD_")}

    done = subprocess.run(
        [sys.executable, "-c", example + "print(SAMPLE)"],
        env=environment | {"PYTHONPATH": str(site), "PYTHONUTF8": "1"},
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )

    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [
        "2. Solve the equation 3(x − 2) = x + 8.",
        str(site / "homework" / "sample"),
    ]


def test_page_words_every_refusal_in_both_languages():
    sources = "".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.py"))
    # The teacher's files are refused in the terminal, before there is a page.
    codes = set(re.findall(r'InputError\(\s*"(\w+)"', sources)) - {"BAD_TEMPLATES", "BAD_REFERENCES"}
    words = (PACKAGE / "page" / "words.js").read_text("utf-8")

    assert "NOT_PDF" in codes
    assert codes <= set(re.findall(r'(\w+): \[\s*"[ -~]+",\s*"[^"]*[一-鿿]', words))
