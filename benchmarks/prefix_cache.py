"""How much of a request llama.cpp serves from its cache, with and without the cache layout.

The prompt's short task names the user, and about 1,000 tokens of static sections follow it.

    python benchmarks/prefix_cache.py
"""

import tempfile
from pathlib import Path

import promptboard as pb

MODEL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
USERS = ["Ann", "Bob", "Chen", "Dara", "Emil", "Femi"]
TOPICS = ["Orders", "Returns", "Shipping", "Payments", "Accounts", "Warranty", "Gifts", "Stores"]
RULE = "- Rule {number}: answer questions on {topic} politely, in plain words, and offer one next step.\n"
TEXT = "You help {{ user }} with an online shop.\n" + "".join(
    f"\n# {topic}\n" + "".join(RULE.format(number=number, topic=topic.lower()) for number in range(1, 7))
    for topic in TOPICS
)

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "shop.md")).write_text(TEXT)
        for layout in ("cache", "written"):
            shop = pb.load(
                file, model=MODEL, layout=layout, temperature=0, settings={"stop": [" "]}, reasks=0
            )
            shop = shop.replace(fallback=lambda: "")  # Only the usage matters, whatever the reply.
            first, *rest = [shop.run(f"Where is order {n}?", user=user) for n, user in enumerate(USERS)]
            cached, asked = (
                sum(getattr(r.usage, k) for r in rest) for k in ("cached_tokens", "input_tokens")
            )
            seconds = sum(each.latency for each in rest) / len(rest)
            print(
                f"layout={layout}: after the first user, {cached / asked:.1%} of {asked // len(rest)} "
                f"input tokens a call came from the cache, {seconds:.2f} s a call"
            )
