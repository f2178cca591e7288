"""What a user gets from the wheel, away from the checkout."""

import os
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src" / "promptboard"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory) -> Path:
    """The wheel's files. It is built from the source distribution, as a release is."""
    folder = tmp_path_factory.mktemp("wheel")
    # With the backend at hand, the build needs no network.
    offline = ["--no-isolation"] if find_spec("hatchling") else []
    command = [sys.executable, "-m", "build", *offline, "--outdir", folder, ROOT]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def python(site: Path, *words: str) -> str:
    environment = os.environ | {"PYTHONPATH": str(site)}
    done = subprocess.run([sys.executable, *words], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "pattern",
    ["py.typed", "guard/rules.txt", "starter/en/*.*", "starter/zh/*.*", "*/templates/*.*", "locales/*.po"],
)
def test_wheel_holds_the_files_that_are_not_imported(unpacked, pattern):
    wanted = {path.name for path in PACKAGE.glob(pattern)}

    assert wanted
    assert {path.name for path in (unpacked / "promptboard").glob(pattern)} == wanted


def test_wheel_installs_one_package_and_its_command(unpacked):
    (metadata,) = unpacked.glob("*.dist-info")

    assert {path.name for path in unpacked.iterdir()} == {"promptboard", metadata.name}
    assert "promptboard = promptboard.cli:main" in (metadata / "entry_points.txt").read_text()


def test_starter_from_the_wheel_is_evaluated_into_a_report(unpacked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert python(unpacked, "-c", "import promptboard; print(promptboard.__file__)").startswith(str(unpacked))

    python(unpacked, "-m", "promptboard", "init")
    # A function stands in for the model, whose own tests are elsewhere.
    Path("guess.py").write_text("def guess(message: str) -> str:\n    return 'hotel'\n")
    python(unpacked, "-m", "promptboard", "eval", "guess.py:guess", "cases.csv", "--html", "report.html")

    assert "accuracy" in Path("report.html").read_text("utf-8")
    assert "# Teams" in python(
        unpacked, "-m", "promptboard", "show", "triage.py:triage", "--model", "openai:any"
    )
