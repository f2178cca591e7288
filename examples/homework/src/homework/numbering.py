"""Where a paper's questions start."""

import re


def find_spans(text: str) -> list[tuple[int, str, int, int]]:
    starts: list[re.Match[str]] = []
    for match in re.finditer(r"(?m)^(?:Problem |第)?(\d{1,3})(?:[.．、](?!\d)|题)", text):
        if int(match[1]) == len(starts) + 1:
            starts.append(match)
    ends = [match.start() for match in starts[1:]] + [len(text)]
    return [(int(m[1]), m[0], m.start(), end) for m, end in zip(starts, ends, strict=False)]
