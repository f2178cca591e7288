"""Whether the reader ever gives another value than the one that a reply holds, and whether it can be broken.

    python benchmarks/reader.py values [--count 100000] [--start 0]
    python benchmarks/reader.py fuzz [--seconds 600]

Run it from the project's root. The fuzzer needs "pip install atheris". It fails on any exception but an
OutputError, on a reply that takes 2 seconds, above 1 GB of memory, and if a value that was read holds a
word that the reply doesn't.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))


def values(arguments):
    from tests.support.reply_writer import trial

    counts = Counter()
    for seed in range(arguments.start, arguments.start + arguments.count):
        reply, value, read = trial(seed)
        outcome = "turned down" if isinstance(read, Exception) else "right" if read == value else "wrong"
        counts[outcome] += 1
        if outcome == "wrong" and counts[outcome] <= 20:
            print(f"Seed {seed}: {reply!r}\n  holds {value!r}\n  read as {read!r}")
    print(*(f"{outcome}: {counts[outcome]:,}" for outcome in ("right", "turned down", "wrong")), sep="\n")
    sys.exit(bool(counts["wrong"]))


def fuzz(arguments):
    import atheris

    with atheris.instrument_imports(include=["promptboard.prompts.contracts"]):
        from promptboard.errors import OutputError
        from promptboard.prompts.contracts.partial import partial_output
        from tests.support.reply_writer import MAKERS, Book, output_for, trial

    hints = [*MAKERS, str, str | None, str | Book]

    def read_one(data):
        hint, reply = hints[sum(data[:1]) % len(hints)], data[1:].decode(errors="ignore")
        partial_output(output_for(hint), reply)
        try:
            value = output_for(hint).parse(reply)
        except OutputError:
            return
        if hint == list[str] and "\\" not in reply:
            assert all(word in reply for word in re.findall(r"\w+", " ".join(value))), json.dumps(value)

    with tempfile.TemporaryDirectory() as corpus:
        for seed in range(600):
            Path(corpus, str(seed)).write_bytes(bytes([seed % len(hints)]) + trial(seed)[0].encode())
        limits = [f"-max_total_time={arguments.seconds}", "-rss_limit_mb=1024", "-timeout=2", "-max_len=8000"]
        atheris.Setup([sys.argv[0], corpus, f"-artifact_prefix={corpus}-", *limits], read_one)
        atheris.Fuzz()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("command", choices=["values", "fuzz"])
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--seconds", type=int, default=600)
    arguments = parser.parse_args()
    {"values": values, "fuzz": fuzz}[arguments.command](arguments)
