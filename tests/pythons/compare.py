"""Fail if two files of lock_shop differ in a request or a digest: python -m tests.pythons.compare A B."""

import difflib
import json
import sys
from pathlib import Path

# The digest of the lock, which a recording may list among its files, holds times too.
TIMES = ("passed", "oldest_reply", "due", "recorded", "seal", "promptboard.lock")


def lines_of(file):
    def without_times(data):
        return {key: value for key, value in data.items() if key not in TIMES}

    data = json.loads(Path(file).read_bytes(), object_hook=without_times)
    return json.dumps(data, ensure_ascii=False, indent=1).splitlines()


if __name__ == "__main__":
    first, second = sys.argv[1:]
    if diff := list(difflib.unified_diff(lines_of(first), lines_of(second), first, second, lineterm="")):
        sys.exit("\n".join(diff))
    print("Both Pythons send the same requests and write the same lock.")
