"""What the tests of every package here share: real Chromium, and settings that make a run quick."""

import gc
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.scheduling import FolderScheduling, start_order

# Idle threads of NumPy spin, at the cost of the other workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

SITE = Path(__file__).parent / "tests/support/site"
# The headless shell has no windows to draw, and takes a third of the time.
BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
FLAGS = [
    "--no-sandbox",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Not for the whole session: while Playwright runs, its event loop makes asyncio.run fail in this thread.
@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium isn't installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield running
        running.close()


@pytest.fixture(scope="session")
def fonts():
    """For a test that prints with Chromium.

    With DejaVu alone, it prints subscripts on the baseline, and boxes for Chinese.
    """
    if not shutil.which("fc-list"):  # macOS and Windows come with such fonts
        return
    for pattern, name in [("Liberation Serif", "Liberation Serif"), (":lang=zh", "A Chinese font")]:
        if subprocess.run(["fc-list", "--quiet", pattern], check=False).returncode:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} isn't installed")


@pytest.fixture
def page(browser, request):
    """A tab of a new visitor. The test fails if a script throws or breaks the page's security policy.

    Options of the visitor's context go in a mark: ``@pytest.mark.visitor(locale="zh-CN")``.
    """
    mark = request.node.get_closest_marker("visitor")
    options = {"locale": "en-GB", "reduced_motion": "reduce"} | (mark.kwargs if mark else {})
    faults = []

    def note(message):
        # Chromium also logs every refused request, which is the test's own business.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with browser.new_context(**options) as context:
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", note)
        yield context.new_page()
    assert faults == []


@pytest.fixture(scope="session", autouse=True)
def quick_processes():
    """See sitecustomize.py in that folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(SITE), prepend=os.pathsep)
        yield


@pytest.fixture
def normal_exit(monkeypatch):
    """The processes of this test collect their garbage when they exit, as a user's do."""
    folders = os.environ["PYTHONPATH"].split(os.pathsep)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(each for each in folders if each != str(SITE)))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The imports make many objects that live to the end, which the collector need not keep visiting."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


def pytest_collection_modifyitems(config, items):
    if hasattr(config, "workerinput"):
        items.sort(key=lambda item: start_order(item.nodeid))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """One more than there are cores, because many tests wait for a timer or a server."""
    return (os.cpu_count() or 1) + 1 if config.getoption("numprocesses") == "auto" else None


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return FolderScheduling(config, log) if config.getoption("dist") == "loadscope" else None


def pytest_configure(config):
    config.addinivalue_line("markers", "visitor: options of the browser context behind the page fixture")
