"""A mark for tests that run JavaScript."""

import os
import shutil

import pytest

needs_node = pytest.mark.skipif(
    not shutil.which("node") and not os.environ.get("CI"), reason="Node.js is not installed"
)
