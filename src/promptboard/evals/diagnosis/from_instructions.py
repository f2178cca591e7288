"""Instructions that replies don't follow."""

from __future__ import annotations

from itertools import islice

from promptboard.core.i18n import marked, paragraph, tr
from promptboard.core.text.listing import listed
from promptboard.core.text.words import normal
from promptboard.evals.diagnosis.facts import Facts, Rule, ids
from promptboard.evals.results import Trial

_SHOWN = 3
# Each sentence with a ban takes a pass over the replies.
_MAX_BANS = 200
_TOO_LONG = {
    "characters": marked("The longest has {count:,} characters."),
    "words": marked("The longest has {count:,} words."),
    "sentences": marked("The longest has {count:,} sentences."),
}
_TOO_SHORT = {
    "characters": marked("The shortest has {count:,} characters."),
    "words": marked("The shortest has {count:,} words."),
    "sentences": marked("The shortest has {count:,} sentences."),
}


def _ignored_bans(facts: Facts) -> str | None:
    from promptboard.evals.diagnosis.bans import bans_in, prescribed_in
    from promptboard.evals.diagnosis.breaches import breach

    bans = {each: found for each in facts.instructions if (found := bans_in(each, facts.prompt_text))}
    banned = {each: {normal(ban.text) for ban in found} for each, found in bans.items()}
    allowed = [
        p for each in facts.instructions for p in prescribed_in(each) if normal(p) not in banned.get(each, ())
    ]
    checked = dict(islice(bans.items(), _MAX_BANS))
    broken: dict[tuple[str, str], list[tuple[Trial, list[str]]]] = {}
    for trial, text in facts.replies if bans else ():
        for each, found in checked.items():
            if words := [word for ban in found if (word := breach(ban, text, allowed))]:
                said = f"{each.lead} {each.text}".strip()
                broken.setdefault((each.section, said), []).append((trial, words))
    return paragraph(
        tr(
            '`{section}` says "{ban}", and {count} of {total} replies do it: {words} ({cases}).',
            section=section,
            ban=said[:160],
            count=len(found),
            total=len(facts.replies),
            words=listed((word for _, words in found for word in words), _SHOWN),
            cases=ids(trial for trial, _ in found),
        )
        for (section, said), found in sorted(broken.items(), key=lambda each: -len(each[1]))[:_SHOWN]
    )


def _ignored_lengths(facts: Facts) -> str | None:
    from promptboard.evals.diagnosis.length_limits import length_limits

    # In a reply with fields, a limit may be for any one of them.
    replies = [
        (trial, text)
        for trial, text in facts.replies
        if isinstance(trial.output, str) and not text.lstrip().startswith(("{", "```json"))
    ]
    evidence = []
    for limit in length_limits(facts.instructions, facts.prompt_text)[:_SHOWN]:
        broken = [(trial, size) for trial, text in replies if (size := limit.breach(text)) is not None]
        if not broken:
            continue
        sizes = [size for _, size in broken]
        evidence.append(
            tr(
                '`{section}` says "{limit}", and {count} of {total} replies are outside that ({cases}).',
                section=limit.instruction.section,
                limit=limit.instruction.text[:160],
                count=len(broken),
                total=len(replies),
                cases=ids(trial for trial, _ in broken),
            )
        )
        if max(sizes) > limit.high:
            evidence.append(tr(_TOO_LONG[limit.unit], count=max(sizes)))
        if min(sizes) < limit.low:
            evidence.append(tr(_TOO_SHORT[limit.unit], count=min(sizes)))
    return paragraph(evidence)


RULES = [
    Rule(
        "ignored-ban",
        _ignored_bans,
        marked("Replies contain what the prompt forbids."),
        marked("Say what to write in its place. Naming a phrase can draw the model to it."),
        "prune",
        "forbidden",
    ),
    Rule(
        "ignored-length",
        _ignored_lengths,
        marked("Replies don't keep to the length that the prompt sets."),
        marked("Give examples of that length, and test it with the column format.length."),
        "compare",
        "format",
    ),
]
