"""Every Python process that a test starts imports this first, through PYTHONPATH.

Such a process lives for a second or two, and would spend a third of that on collecting garbage: during its
imports, and again at its exit. A test of the exit itself uses the `normal_exit` fixture.
"""

import atexit
import gc

gc.set_threshold(500_000)
atexit.register(gc.freeze)
