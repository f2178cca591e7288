"""What the tests of every package here share: real Chromium, and a quick start."""

import gc
import os
import shutil

import pytest

# Idle threads of NumPy spin, at the cost of the other workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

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
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium isn't installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield running
        running.close()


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


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The imports make many objects that live to the end, which the collector need not keep visiting."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_configure(config):
    config.addinivalue_line("markers", "visitor: options of the browser context behind the page fixture")
