"""From a pattern in the replies to a cause."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import correlation, fmean, median, pstdev, quantiles

from promptboard.core.i18n import marked, paragraph, tr
from promptboard.core.jsondata import as_text, plain
from promptboard.core.text.listing import listed
from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import sentences
from promptboard.core.tokens import estimate_tokens
from promptboard.evals.diagnosis.facts import Facts, Rule, ids
from promptboard.evals.metrics.metric import text_of
from promptboard.evals.results import Trial

# Fewer replies show no pattern, and shorter ones (in tokens) are not prose.
_MIN_REPLIES, _MIN_TOKENS = 8, 15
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
    return found if len(found) >= _MIN_REPLIES and median(size for _, size in found) >= _MIN_TOKENS else []


def _growing_length(facts: Facts) -> str | None:
    if not (found := _lengths(facts)):
        return None
    turns = [len(facts.history(trial)) for trial, _ in found]
    places, sizes = turns if len(set(turns)) > 1 else list(range(len(found))), [size for _, size in found]
    ordered, third = [size for _, size in sorted(zip(places, sizes, strict=True))], len(sizes) // 3
    early, late = fmean(ordered[:third]), fmean(ordered[-third:])
    if late < 1.5 * early or _correlation(places, sizes) < 0.7:
        return None
    # A file that is sorted by the size of its inputs explains it too.
    asked = [len(as_text(plain(trial.case.inputs))) for trial, _ in found]
    if places is not turns and _correlation(asked, sizes) > 0.7:
        return None
    by_turns = marked(
        "Replies grow from {early:.0f} tokens in the shortest chats to {late:.0f} in the longest."
    )
    by_order = marked("Replies grow from {early:.0f} tokens early in the run to {late:.0f} late in it.")
    return tr(by_turns if places is turns else by_order, early=early, late=late)


def _correlation(one: list[int], other: list[int]) -> float:
    return correlation(one, other) if len(set(one)) > 1 and len(set(other)) > 1 else 0


def _uneven_length(facts: Facts) -> str | None:
    if not (found := _lengths(facts)) or _growing_length(facts):
        return None
    by_case = defaultdict(list)
    for trial, size in found:
        by_case[trial.case.id, trial.case.hash].append(size)
    uneven = {
        key[0]: sizes for key, sizes in by_case.items() if max(sizes) >= max(2 * min(sizes), _MIN_TOKENS)
    }
    if len(uneven) >= len(by_case) / 4:
        name, sizes = next(iter(uneven.items()))
        return tr(
            "In {count} of {total} cases, one repeat is twice as long as another. "
            "{case}: {short} to {long} tokens.",
            count=len(uneven),
            total=len(by_case),
            case=name,
            short=min(sizes),
            long=max(sizes),
        )
    short, *_, long = quantiles([size for _, size in found], n=10, method="inclusive")
    if long <= 6 * short:
        return None
    return tr(
        "A tenth of the replies have up to {a:.0f} tokens, and a tenth {b:.0f} or more.", a=short, b=long
    )


def _keyword_places(facts: Facts) -> Iterator[tuple[Trial, str, str, list[int]]]:
    if "keywords" in facts.run.metrics:
        from promptboard.evals.metrics.keywords import find_item

        for trial, text in facts.replies:
            yield from ((trial, text, each, find_item(each, text)) for each in facts.asked("keywords", trial))


def _moving_facts(facts: Facts) -> str | None:
    places = defaultdict(list)
    for _, text, keyword, found in _keyword_places(facts):
        if found and estimate_tokens(text) >= _MIN_TOKENS:
            places[keyword].append(found[0] / len(text))
    moving = {name: each for name, each in places.items() if len(each) >= 4 and pstdev(each) > 0.3}
    if not moving:
        return None
    first = next(iter(moving.values()))
    return tr(
        "{items}: the first mention lies from {low:.0%} to {high:.0%} of the way through a reply.",
        items=listed(moving),
        low=min(first),
        high=max(first),
    )


def _keyword_stuffing(facts: Facts) -> str | None:
    stuffed = [
        (len(found), keyword, trial)
        for trial, text, keyword, found in _keyword_places(facts)
        if len(found) >= 4 and len(found) * estimate_tokens(keyword) > 0.12 * estimate_tokens(text)
    ]
    trials = {id(trial): trial for _, _, trial in stuffed}
    if not stuffed or len(trials) < len(facts.replies) / 10:
        return None
    count, keyword, _ = max(stuffed, key=lambda each: each[0])
    return tr(
        '{replies} replies repeat a keyword, such as "{keyword}" {count} times ({cases}).',
        replies=len(trials),
        keyword=keyword,
        count=count,
        cases=ids(trials.values()),
    )


def _ignored_bans(facts: Facts) -> str | None:
    evidence = []
    replies = [(trial, text) for trial, text in facts.replies if " " in text or len(text) > 6]
    for section, body in facts.run.sections if replies else ():
        for sentence in sentences(body) if section not in facts.examples else ():
            pattern = _banned(ban["rest"]) if (ban := _BAN.search(sentence)) else None
            if pattern and (trials := [trial for trial, text in replies if pattern.search(text)]):
                evidence.append(
                    tr(
                        '`{section}` says "{ban}", and {count} of {total} replies do it ({cases}).',
                        section=section,
                        ban=sentence[:120],
                        count=len(trials),
                        total=len(facts.replies),
                        cases=ids(trials),
                    )
                )
    return paragraph(evidence[:3])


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
    evidence = []
    if len(lost) > 1:
        items, cases = listed(item for _, item in lost), ids(trial for trial, _ in lost)
        text = marked("{items}: said only in an earlier turn, and missing from the reply ({cases}).")
        evidence.append(tr(text, items=items, cases=cases))
    if len(split) > 1:
        text = marked("{count} right answers break when the input is split over turns ({cases}).")
        evidence.append(tr(text, count=len(split), cases=ids(split)))
    return paragraph(evidence)


RULES = [
    Rule(
        "growing-length",
        _growing_length,
        marked("Replies grow as the context grows."),
        marked("State a length, make that section key=, and set a budget."),
        "compare",
    ),
    Rule(
        "uneven-length",
        _uneven_length,
        marked("Nothing limits the length of replies."),
        marked("State a length in words or sentences, and give examples of that length."),
        "compare",
    ),
    Rule(
        "moving-facts",
        _moving_facts,
        marked("Key facts have no fixed place."),
        marked("Say in which order a reply gives them, or make them fields of the return type."),
        "compare",
        "keywords",
    ),
    Rule(
        "ignored-ban",
        _ignored_bans,
        marked("A negative instruction is ignored."),
        marked("Say what to write in its place. Naming a phrase can draw the model to it."),
        "prune",
        "forbidden",
    ),
    Rule(
        "lost-facts",
        _lost_across_turns,
        marked("Facts are lost across turns."),
        marked(
            "Tell the model to use the earlier turns. Check that the budget keeps them, or set "
            "summarize=True."
        ),
        "compare",
    ),
    Rule(
        "keyword-stuffing",
        _keyword_stuffing,
        marked("Keywords are stuffed in."),
        marked("Ask for each once, where it belongs, and add a rubric on how the reply reads."),
        "prune",
        "keywords",
    ),
]
