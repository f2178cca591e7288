"""Other ways to read a solution. "1.3+4=7" may be step 1 or a decimal, and only the sums can tell."""

import re
import unicodedata
from functools import partial
from itertools import pairwise

from homework.maths.notation import normalise

LABEL = re.compile(r"^(?:解[:：]\s*)?[(（]?(\d{1,2}|[a-z])[.．)）:：]\s*")
BULLET = re.compile(r"^[-–—+]\s+")
ASIDE = r"(?:[-−+*×/÷:]|plus |minus |times |divided by )[-−]?\w{1,4}[)）\]]"
NOTE = re.compile(
    rf"^[(（\[]{ASIDE}\s|(?:\s[(\[]|（){ASIDE}$"  # 2x = 14 (÷2)
    r"|(?<=[\w)])(?:\s[/|] ?[-−+*×:÷]\S{1,5}|\s{2,}[-−+*×/÷]\S{1,4})$"  # 2x = 14 |:2
    r"|\s两边[^=＝<>＜＞]{1,20}$"
)
LONE_TIMES = re.compile(r"(?:^|[=(])\s*×|×\s*(?:[=<>)]|$)")


def without_labels(steps: list[str]) -> list[str]:
    """Labels count from 1 or from a. Bullets start every line but the answer's."""
    labels = [unicodedata.normalize("NFKC", match[1]) for step in steps if (match := LABEL.match(step))]
    rising = all((len(a), a) < (len(b), b) for a, b in pairwise(labels))
    if len(labels) > 1 and labels[0] in ("1", "a") and rising:
        return [LABEL.sub("", step) for step in steps]
    bulleted = sum(bool(BULLET.match(step)) for step in steps) >= max(2, len(steps) - 1)
    return [BULLET.sub("", step) for step in steps] if bulleted else steps


def without_notes(steps: list[str]) -> list[str]:
    """A note at the end of a line says what is done to both sides."""
    return [NOTE.sub("", step).rstrip() if re.search("[=<>＝＜＞≤≥]", step) else step for step in steps]


def with_unknown(steps: list[str]) -> list[str]:
    """A phone's × stands for x, as in "2× = 14"."""
    return [step.replace("×", "x") for step in steps] if any(map(LONE_TIMES.search, steps)) else steps


def without_number(question: str, steps: list[str]) -> list[str]:
    """The question is copied out with its number, as in "2.3(x-2)=x+8"."""
    if not steps:
        return steps
    first = LABEL.sub("", steps[0])
    copy, printed = ("".join(normalise(text).split()) for text in (first, question))
    return [first, *steps[1:]] if len(copy) > 4 and copy in printed else steps


def readings_of(question: str, steps: list[str]) -> list[list[str]]:
    """The most edited first, and the steps as they were typed last."""
    found = [steps]
    for edit in (without_labels, without_notes, with_unknown, partial(without_number, question)):
        if (other := edit(found[0])) != found[0]:
            found.insert(0, other)
    return found
