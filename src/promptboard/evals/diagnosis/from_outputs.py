"""From a pattern in the replies to a cause."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import correlation, fmean, median, pstdev, quantiles

from promptboard.core.jsondata import as_text, plain
from promptboard.core.text.listing import listed
from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import sentences
from promptboard.core.tokens import estimate_tokens
from promptboard.evals.diagnosis.facts import Facts, Rule, ids
from promptboard.evals.metrics.metric import text_of
from promptboard.evals.results import Trial

# Fewer replies show no pattern, and shorter ones (in tokens) are no prose.
_ENOUGH, _PROSE = 8, 15
_BAN = lazy(
    r"(?i)(?:\b(?:never|do not|don't|must not|avoid)\b|不要|不得|不能|禁止|避免|切勿|请勿)(?P<rest>.*)"
)
_QUOTED = lazy(r'["“「`]([^"”」`]{1,40})["”」`]|(?<!\w)\'([^\']{1,40})\'(?!\w)')
_OBJECT = lazy(
    r"(?i)\s*(?:(?:say|use|mention|writ|includ|promis|offer|recommend)\w*\s+"
    r"(?:the |an? |any )?(?:words? |phrases? )?"
    r"|使用|提及|提到|出现|承诺|说)([\w ,、]{2,40})"
)
# Things that a ban names, and how they show in a reply.
_KINDS = {
    r"emojis?|表情": "[\U0001f300-\U0001faff\u2600-\u27bf]",
    r"markdown": r"(?m)^#+ |\*\*|```",
    r"exclamation|感叹号": "[!！]",
    r"apolog|道歉": "(?i)sorry|apolog|抱歉|对不起",
    r"\b(links?|urls?)\b|链接": "https?://",
    r"bullet": r"(?m)^\s*[-*•] ",
}


def _lengths(facts: Facts) -> list[tuple[Trial, int]]:
    found = [(trial, estimate_tokens(text)) for trial, text in facts.replies]
    return found if len(found) >= _ENOUGH and median(size for _, size in found) >= _PROSE else []


def _growing(facts: Facts) -> str | None:
    if not (found := _lengths(facts)):
        return None
    turns = [len(facts.history(trial)) for trial, _ in found]
    places, sizes = turns if len(set(turns)) > 1 else list(range(len(found))), [size for _, size in found]
    ordered, third = [size for _, size in sorted(zip(places, sizes, strict=True))], len(sizes) // 3
    early, late = fmean(ordered[:third]), fmean(ordered[-third:])
    if late < 1.5 * early or _related(places, sizes) < 0.7:
        return None
    # A file that is sorted by the size of its inputs explains it too.
    asked = [len(as_text(plain(trial.case.inputs))) for trial, _ in found]
    if places is not turns and _related(asked, sizes) > 0.7:
        return None
    when = (
        "in the shortest chats to {} in the longest"
        if places is turns
        else "early in the run to {} late in it"
    )
    return f"Replies grow from {early:.0f} tokens {when.format(f'{late:.0f}')}."


def _related(one: list[int], other: list[int]) -> float:
    return correlation(one, other) if len(set(one)) > 1 and len(set(other)) > 1 else 0


def _uneven(facts: Facts) -> str | None:
    if not (found := _lengths(facts)) or _growing(facts):
        return None
    by_case = defaultdict(list)
    for trial, size in found:
        by_case[trial.case.id, trial.case.hash].append(size)
    swinging = {key[0]: sizes for key, sizes in by_case.items() if max(sizes) >= max(2 * min(sizes), _PROSE)}
    if len(swinging) >= len(by_case) / 4:
        name, sizes = next(iter(swinging.items()))
        return (
            f"In {len(swinging)} of {len(by_case)} cases, one repeat is twice as long as another. "
            f"{name}: {min(sizes)} to {max(sizes)} tokens."
        )
    short, *_, long = quantiles([size for _, size in found], n=10, method="inclusive")
    return (
        f"A tenth of the replies have up to {short:.0f} tokens, and a tenth {long:.0f} or more."
        if long > 6 * short
        else None
    )


def _keyword_places(facts: Facts) -> Iterator[tuple[Trial, str, str, list[int]]]:
    if "keywords" in facts.run.metrics:
        from promptboard.evals.metrics.keywords import find_item

        for trial, text in facts.replies:
            yield from ((trial, text, each, find_item(each, text)) for each in facts.asked("keywords", trial))


def _moving(facts: Facts) -> str | None:
    places = defaultdict(list)
    for _, text, keyword, found in _keyword_places(facts):
        if found and estimate_tokens(text) >= _PROSE:
            places[keyword].append(found[0] / len(text))
    moving = {name: each for name, each in places.items() if len(each) >= 4 and pstdev(each) > 0.3}
    if not moving:
        return None
    first = next(iter(moving.values()))
    span = f"from {min(first):.0%} to {max(first):.0%}"
    return f"{listed(moving)}: the first mention lies {span} of the way through a reply."


def _stuffing(facts: Facts) -> str | None:
    stuffed = [
        (len(found), keyword, trial)
        for trial, text, keyword, found in _keyword_places(facts)
        if len(found) >= 4 and len(found) * estimate_tokens(keyword) > 0.12 * estimate_tokens(text)
    ]
    trials = {id(trial): trial for _, _, trial in stuffed}
    if not stuffed or len(trials) < len(facts.replies) / 10:
        return None
    count, keyword, _ = max(stuffed, key=lambda each: each[0])
    return (
        f'{len(trials)} replies repeat a keyword, such as "{keyword}" {count} times ({ids(trials.values())}).'
    )


def _ignored_bans(facts: Facts) -> str | None:
    said = []
    replies = [(trial, text) for trial, text in facts.replies if " " in text or len(text) > 6]
    for section, body in facts.run.sections if replies else ():
        for sentence in sentences(body) if section not in facts.examples else ():
            pattern = _banned(ban["rest"]) if (ban := _BAN.search(sentence)) else None
            if pattern and (trials := [trial for trial, text in replies if pattern.search(text)]):
                broken = f"{len(trials)} of {len(facts.replies)} replies do it ({ids(trials)})"
                said.append(f'`{section}` says "{sentence[:120]}", and {broken}.')
    return " ".join(said[:3])


def _banned(rest: str) -> re.Pattern[str] | None:
    """What breaks a ban, if its wording tells. A ban with a condition can't be checked."""
    rest = re.split(r"(?i)[;；]|\b(?:instead|but|rather)\b|[,，] ?(?:say|use|请|而|改)", rest)[0]
    if re.search(r"(?i)\b(unless|if|when|without|before|until|except)\b|除非|如果|之前", rest):
        return None
    phrases = [a or b for a, b in _QUOTED.findall(rest)]
    if not phrases and (
        kind := next((v for k, v in _KINDS.items() if re.search(k, rest, re.IGNORECASE)), None)
    ):
        return re.compile(kind)
    if not phrases and (named := _OBJECT.match(rest)):
        phrases = [each.strip() for each in re.split(r",|、|或|\bor\b", named[1]) if len(each.strip()) > 1]
    whole = [rf"(?<![a-z]){re.escape(each)}(?![a-z])" for each in phrases]
    return re.compile("|".join(whole), re.IGNORECASE) if whole else None


def _lost_across_turns(facts: Facts) -> str | None:
    lost: list[tuple[Trial, str]] = []
    chat = facts.plan.target.inputs.history
    for trial, text in facts.replies if chat else ():
        from promptboard.evals.metrics.keywords import find_item

        earlier = "\n".join(each.content for each in facts.history(trial))
        last = text_of(plain({name: value for name, value in trial.case.inputs.items() if name != chat}))
        wanted = facts.asked("keywords", trial)
        wanted += text_of(trial.case.expected).splitlines() if trial.scores.get("accuracy") == 0 else []
        lost += [
            (trial, k)
            for k in wanted
            if find_item(k, earlier) and not find_item(k, last) and not find_item(k, text)
        ]
    split = [
        e.trial
        for e in facts.variants
        if e.broke and e.original and len(facts.history(e.trial)) > len(facts.history(e.original))
    ]
    said = []
    if len(lost) > 1:
        items, cases = listed(item for _, item in lost), ids(trial for trial, _ in lost)
        said.append(f"{items}: said only in an earlier turn, and missing from the reply ({cases}).")
    if len(split) > 1:
        said.append(f"{len(split)} right answers break when the input is split over turns ({ids(split)}).")
    return " ".join(said)


RULES = [
    Rule(
        "growing-length",
        _growing,
        "Replies grow as context piles up.",
        "State a length, make that section key=, and set a budget.",
        "compare",
    ),
    Rule(
        "uneven-length",
        _uneven,
        "Nothing holds the length of replies.",
        "State a length in words or sentences, and give examples of that length.",
        "compare",
    ),
    Rule(
        "moving-facts",
        _moving,
        "Key facts have no fixed place.",
        "Say in which order a reply gives them, or make them fields of the return type.",
        "compare",
        "keywords",
    ),
    Rule(
        "ignored-ban",
        _ignored_bans,
        "A negative instruction is ignored.",
        "Say what to write in its place. Naming a phrase can draw the model to it.",
        "prune",
        "forbidden",
    ),
    Rule(
        "lost-facts",
        _lost_across_turns,
        "Facts are lost across turns.",
        "Tell the model to use the earlier turns. Check that the budget keeps them, or set summarize=True.",
        "compare",
    ),
    Rule(
        "keyword-stuffing",
        _stuffing,
        "Keywords are stuffed in.",
        "Ask for each once, where it belongs, and add a rubric on how the reply reads.",
        "prune",
        "keywords",
    ),
]
