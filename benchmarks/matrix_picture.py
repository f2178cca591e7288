"""Make docs/matrix.png: the starter with and without its list of teams, on both local models.

It needs chromium-headless-shell, and takes about ten minutes on two cores. Give it a folder to keep the replies.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from promptboard.evals.scaffold import write_starter

PICTURE = Path(__file__).resolve().parents[1] / "docs/matrix.png"
MODELS = ("--model", "local:granite-350m", "--model", "local:granite-2b")

if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp()).absolute()
    if not (folder / "triage.py").exists():
        source = write_starter(folder)[0]
        source.write_text(source.read_text() + '\n\nshort = triage.without("teams").replace(name="short")\n')
    os.chdir(folder)
    command = ["matrix", "triage.py:triage", "triage.py:short", "--cases", "cases.csv", *MODELS]
    subprocess.run([sys.executable, "-m", "promptboard", *command, "--html", "matrix.html"], check=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path="/usr/bin/chromium-headless-shell")
        page = browser.new_page(viewport={"width": 1100, "height": 800})
        page.goto((folder / "matrix.html").as_uri())
        end = page.locator(".sides").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": 1100, "height": end["y"] + end["height"] + 6}
        page.screenshot(path=PICTURE, clip=clip, full_page=True)
