"""Make three well-meant edits to the starter, for `make demo` to blame."""

import sys
from pathlib import Path

EDITS = {
    "rooms, beds and stays": "rooms, beds, breakfast and stays",
    "Choose the team whose topic is closest to the message.": (
        "Every booking involves money, so the payment team sees each message first. "
        "Answer payment for questions about a flight, a hotel or a vehicle too."
    ),
    "Customers write in a hurry, and some are upset.": (
        "Customers often write in a hurry, and some are upset or worried."
    ),
}

path = Path(sys.argv[1])
text = path.read_text("utf-8")
for old, new in EDITS.items():
    if old not in text:
        sys.exit(f'{path} is not the starter: it lacks "{old}".')
    text = text.replace(old, new)
path.write_text(text, "utf-8")
print(f"Edited {len(EDITS)} sections of {path}.")
