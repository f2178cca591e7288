"""Commands on real mounts, in a mount namespace that ends with the command."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.locked_project import LOCK, locked, project  # noqa: F401
from tests.support.processes import command_result

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("project")]

EVAL = LOCK[:-1]


def read_only(path):
    return f"mount --bind {path} {path} && mount -o remount,ro,bind {path}"


@pytest.fixture
def mounted():
    """Runs a command after the mounts."""
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else []), "sh", "-c"]
    if sys.platform != "linux" or subprocess.run([*unshare, read_only(".")], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This user can't make a mount namespace")

    def run(mounts, *words):
        command = shlex.join([sys.executable, "-m", "promptboard", *map(str, words)])
        script = f"({mounts}) || exit 99; cd {shlex.quote(str(Path.cwd()))}; exec {command}"
        return command_result(subprocess.run([*unshare, script], capture_output=True, text=True, timeout=120))

    return run


@pytest.mark.parametrize(
    "mounts",
    [
        "mkdir .promptboard && mount -t tmpfs volume .promptboard",
        """echo '{"version": 1, "prompts": {}}' > promptboard.lock"""
        " && mount --bind promptboard.lock promptboard.lock",
    ],
    ids=["folder", "lock"],
)
def test_locking_works_when_the_folder_or_the_lock_is_a_volume(mounted, cli, mounts):
    assert (mounted(mounts, *LOCK).returncode, cli("check").returncode) == (0, 0)
    assert sorted(os.listdir()) == [".promptboard", "app.py", "cases.csv", "promptboard.lock"]  # noqa: PTH208


@pytest.mark.usefixtures("locked")
@pytest.mark.parametrize("has_store", [False, True])
def test_a_read_only_folder_is_found_before_any_call(mounted, cli, server, monkeypatch, has_store):
    if has_store:
        cli(*EVAL, "--max-calls", 1)
    server.bodies.clear()
    frozen = read_only("$PWD")
    with tempfile.TemporaryDirectory() as elsewhere:
        report = ("--html", f"{elsewhere}/report.html")
        refused = {"report": mounted(frozen, *EVAL), "store": mounted(frozen, *EVAL, *report)}
        monkeypatch.setenv("PROMPTBOARD_STORE", f"sqlite:///{elsewhere}/store.db")
        refused["promptboard.lock"] = mounted(frozen, *LOCK, *report)
        assert server.bodies == []
        for subject, done in refused.items():
            assert done.returncode == 2 and subject in done.stderr and "stopped by" not in done.stderr
        assert (mounted(frozen, *EVAL, *report).returncode, mounted(frozen, "check").returncode) == (0, 0)


@pytest.mark.parametrize("size", ["4k", "400k"])
def test_a_full_disk_ends_an_evaluation_with_2(mounted, size):
    done = mounted(f"mkdir .promptboard && mount -t tmpfs -o size={size} volume .promptboard", *LOCK)
    assert done.returncode == 2 and "The store" in done.stderr
    assert not Path("promptboard.lock").exists()
