"""Patterns in the replies."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import correlation, fmean, median, pstdev, quantiles

from promptboard.core.i18n import marked, paragraph, tr
from promptboard.core.text.listing import listed
from promptboard.core.text.regexes import lazy
from promptboard.core.text.words import sentences
from promptboard.core.tokens import estimate_tokens
from promptboard.evals.diagnosis.facts import Facts, Rule, ids
from promptboard.evals.diagnosis.misses import missed_items
from promptboard.evals.metrics.item_lists import aliases_of, pattern_in
from promptboard.evals.metrics.metric import text_of
from promptboard.evals.results import Trial

# Fewer replies show no pattern, and shorter ones (in tokens) are not prose.
_MIN_REPLIES, _MIN_TOKENS = 8, 15
_REPEATS = 4
# A list of kinds has so many items, each with at most so many tokens beside the keyword.
_MIN_KINDS, _KIND_TOKENS = 3, 6
_CONJUNCTION = lazy(r"[、/和或及与]|\b(?:and|or)\b")
_ITEM_END = lazy(f"[,;:，；：]|{_CONJUNCTION.pattern}")
_ROW = lazy(r"(?m)^[ \t]*+(?:[-*•|]|[^\s\d]{0,8} ?\d+[.:：、)]).*")


def _lengths(facts: Facts) -> list[tuple[Trial, int]]:
    found = [(trial, estimate_tokens(text)) for trial, text in facts.replies]
    return found if len(found) >= _MIN_REPLIES and median(size for _, size in found) >= _MIN_TOKENS else []


def _growing_length(facts: Facts) -> str | None:
    if not (found := _lengths(facts)):
        return None
    turns = [len(facts.history(trial)) for trial, _ in found]
    places, sizes = turns if len(set(turns)) > 1 else list(range(len(found))), [size for _, size in found]
    ordered, third = [size for _, size in sorted(zip(places, sizes, strict=True))], len(sizes) // 3
    early, late = median(ordered[:third]), median(ordered[-third:])
    if late < 1.5 * early or _correlation(places, sizes) < 0.7 or _cases_explain_lengths(facts, found):
        return None
    by_turns = marked(
        "Replies grow from {early:.0f} tokens in the shortest chats to {late:.0f} in the longest."
    )
    by_order = marked("Replies grow from {early:.0f} tokens early in the run to {late:.0f} late in it.")
    return tr(by_turns if places is turns else by_order, early=early, late=late)


def _cases_explain_lengths(facts: Facts, found: list[tuple[Trial, int]]) -> bool:
    """Whether a reply's length follows the size of its input, or its case's tags."""
    sizes, by_tags = [size for _, size in found], defaultdict(list)
    for trial, size in found:
        by_tags[trial.case.labels].append(size)
    means = {tags: fmean(each) for tags, each in by_tags.items()}
    inputs = [len(facts.last_input(trial)) for trial, _ in found]
    if max(inputs) >= 1.5 * min(inputs) and _correlation(inputs, sizes) > 0.7:
        return True
    return _correlation([means[trial.case.labels] for trial, _ in found], sizes) > 0.7


def _correlation(one: Sequence[float], other: Sequence[float]) -> float:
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
    # Other inputs may ask for other lengths, so only those that differ in nothing but numbers are compared.
    alike = defaultdict(list)
    for trial, size in found:
        text = facts.last_input(trial)
        numbers = [int(each[:9]) for each in re.findall(r"\d+", text)]
        alike[re.sub(r"\d+", "0", text), trial.case.labels].append((numbers, size))
    inputs, sizes = map(list, zip(*max(alike.values(), key=len), strict=True))
    # A number that the lengths follow asks for a length, as in "write 300 words" or "list 20 teas".
    if len(sizes) < _MIN_REPLIES or any(
        _correlation(each, sizes) > 0.7 for each in zip(*inputs, strict=True)
    ):
        return None
    short, long = quantiles(sizes, n=4, method="inclusive")[0], quantiles(sizes, n=10, method="inclusive")[-1]
    if long <= 6 * short:
        return None
    return tr(
        "The inputs are alike. A tenth of the replies have {long:.0f} tokens or more, "
        "and a quarter {short:.0f} or fewer.",
        long=long,
        short=short,
    )


def _keyword_places(facts: Facts) -> Iterator[tuple[Trial, str, str, list[int]]]:
    if "keywords" in facts.run.metrics:
        from promptboard.evals.metrics.item_lists import find_item

        for trial, text in facts.replies:
            yield from ((trial, text, each, find_item(each, text)) for each in facts.asked("keywords", trial))


def _moving_facts(facts: Facts) -> str | None:
    places = defaultdict(list)
    for trial, text, keyword, found in _keyword_places(facts):
        # Within a sentence or two, a word's place is a matter of grammar.
        if found and len(sentences(text)) > 2 and estimate_tokens(text) >= _MIN_TOKENS:
            places[keyword, trial.case.labels].append(found[0] / len(text))
    moving = {key[0]: each for key, each in places.items() if len(each) >= 4 and pstdev(each) > 0.3}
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
        (count, keyword, trial)
        for trial, text, keyword, found in _keyword_places(facts)
        if len(found) >= _REPEATS
        and (count := _repeats(keyword, text, facts.last_input(trial))) >= _REPEATS
        and count * estimate_tokens(aliases_of(keyword)[0]) > 0.12 * estimate_tokens(text)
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


def _repeats(keyword: str, reply: str, asked: str) -> int:
    """Of one form of it, beyond those in the input. A list or a table repeats its words by design."""
    from promptboard.evals.diagnosis.breaches import whole_places

    prose = _ROW.sub("", reply)
    forms = [each for each in aliases_of(keyword) if not pattern_in(each)]
    counts = [
        (len(whole_places(each, _without_kinds(each, prose))), len(whole_places(each, asked)))
        for each in forms
    ]
    return max((own for own, given in counts if own > 2 * given), default=0)


def _without_kinds(keyword: str, text: str) -> str:
    """Without the sentences that list kinds of it, as in "green tea, black tea and mint tea"."""
    word, kept = keyword.casefold(), []
    for sentence in sentences(text):
        items = {each.strip(" .!。！") for each in _ITEM_END.split(sentence.casefold())}
        rests = [each.replace(word, "") for each in items - {word} if each.count(word) == 1]
        kinds = sum(estimate_tokens(each) <= _KIND_TOKENS for each in rests)
        if kinds < _MIN_KINDS or not _CONJUNCTION.search(sentence):
            kept.append(sentence)
    return "\n".join(kept)


def _lost_across_turns(facts: Facts) -> str | None:
    lost: list[tuple[Trial, str]] = []
    # What is missed with no earlier turn as well says nothing about turns.
    anyway = (
        {k for t, _ in facts.replies if not facts.history(t) for k in missed_items(facts, "keywords", t)}
        if facts.plan.target.inputs.history
        else set()
    )
    for trial, text in facts.replies:
        if not (history := facts.history(trial)):
            continue
        from promptboard.evals.metrics.item_lists import find_item

        wanted = [each for each in missed_items(facts, "keywords", trial) if each not in anyway]
        if trial.scores.get("accuracy") == 0:
            # An earlier answer with the same label is not a fact to remember.
            answers = {each.content.strip() for each in history if each.role == "assistant"}
            expected = text_of(trial.case.expected).splitlines()
            wanted += [each for each in expected if each not in answers and not find_item(each, text)]
        earlier, last = "\n".join(each.content for each in history), facts.last_input(trial)
        lost += [(trial, each) for each in wanted if find_item(each, earlier) and not find_item(each, last)]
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
        marked("Later replies are longer."),
        marked("State a length, make that section key=, and set a budget."),
        "compare",
    ),
    Rule(
        "uneven-length",
        _uneven_length,
        marked("Replies vary widely in length."),
        marked("State a length in words or sentences, and give examples of that length."),
        "compare",
    ),
    Rule(
        "moving-facts",
        _moving_facts,
        marked("A keyword's place in the reply varies widely."),
        marked("Say in which order a reply gives them, or make them fields of the return type."),
        "compare",
        "keywords",
    ),
    Rule(
        "lost-facts",
        _lost_across_turns,
        marked("Replies miss what an earlier turn said."),
        marked(
            "Tell the model to use the earlier turns. Check that the budget keeps them, or set "
            "summarize=True."
        ),
        "compare",
    ),
    Rule(
        "keyword-stuffing",
        _keyword_stuffing,
        marked("Replies repeat a keyword many times."),
        marked("Ask for each once, where it belongs, and add a rubric on how the reply reads."),
        "prune",
        "keywords",
    ),
]
