"""Advice on a prompt's structure, from rules and with no model call."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from promptboard.advice import lint_rules as wording
from promptboard.core.jsondata import as_json
from promptboard.core.text.words import EXAMPLES_TITLE, is_chinese, sentences, words
from promptboard.core.tokens import estimate_tokens
from promptboard.errors import UsageError
from promptboard.prompts.compiled import CompiledPrompt, Slot
from promptboard.prompts.contracts.schema import options
from promptboard.runtime.define import load
from promptboard.runtime.prompt import Prompt, compiled_of

ADVICE = "This is advice from rules of thumb, not a measurement. Test a change with promptboard compare."
ENOUGH_EXAMPLES = 3
# The least that makes a paragraph prose, and that makes fixed text worth caching.
PROSE_SENTENCES, PROSE_TOKENS, CACHED_TOKENS = 4, 60, 100

# A section, the evidence and the fix.
Found = Iterator[tuple[str, str, str]]


@dataclass(frozen=True)
class Advice:
    rule: str
    section: str
    evidence: str
    fix: str


@dataclass(frozen=True)
class Lint:
    name: str
    findings: list[Advice]

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "note": ADVICE}


def lint(prompt: Prompt[..., Any] | str | os.PathLike[str], *, ignore: Iterable[str] = ()) -> Lint:
    """Advice on a prompt or a prompt file. ``ignore`` takes the ids of rules, or ``id@section``."""
    prompt = load(prompt) if isinstance(prompt, str | os.PathLike) else prompt
    if not isinstance(prompt, Prompt):
        raise UsageError(f"lint takes a prompt or a prompt file, not {prompt!r}.")
    ignored = {each.strip().casefold() for each in ([ignore] if isinstance(ignore, str) else ignore)}
    if unknown := sorted({each.partition("@")[0] for each in ignored} - RULES.keys()):
        raise UsageError(f'No lint rule "{unknown[0]}". The rules are: {", ".join(RULES)}.')
    findings = (
        Advice(rule, section, _clipped(evidence), fix)
        for rule, check in RULES.items()
        for section, evidence, fix in check(compiled_of(prompt))
        if ignored.isdisjoint([rule, f"{rule}@{section.casefold()}"])
    )
    return Lint(compiled_of(prompt).name, list(dict.fromkeys(findings)))


def _clipped(text: str) -> str:
    return text if len(text := " ".join(text.split())) <= 160 else f"{text[:159]}…"


def _written(plan: CompiledPrompt) -> dict[str, str]:
    """What the author wrote in each section, without what promptboard adds."""
    return {each.name: each.text for each in plan.definition.sections if isinstance(each.text, str)}


def _instructions(plan: CompiledPrompt) -> dict[str, str]:
    """Without examples, code and headings, whose words instruct nobody."""
    return {
        name: re.sub(r"(?ms)^[ \t]*+```.*?(?:^[ \t]*+```|\Z)|^#[^\n]*|^</?[\w-]+>", "", text)
        for name, text in _written(plan).items()
        if not EXAMPLES_TITLE.search(name)
    }


def _sentences(plan: CompiledPrompt) -> Iterator[tuple[str, str]]:
    for name, text in _instructions(plan).items():
        for line in text.splitlines():
            marker = wording.LIST_ITEM.match(line)
            yield from ((name, each) for each in sentences(line[marker.end() if marker else 0 :]))


def _role_without_limits(plan: CompiledPrompt) -> Found:
    if not any(map(wording.LIMIT.search, _written(plan).values())):
        fix = "Say what is outside this role, and what to do with such a request."
        yield from [(name, each, fix) for name, each in _sentences(plan) if wording.ROLE.search(each)][:1]


def _vague_verb(plan: CompiledPrompt) -> Found:
    for name, sentence in _sentences(plan):
        if wording.VAGUE.search(sentence):
            yield name, sentence, 'Name the action and its result, as in "list the three main complaints".'


def _examples(plan: CompiledPrompt) -> tuple[int, str, str]:
    """How many there are, the section of the first, and a quote from there."""
    count, places = len(plan.examples) // 2, [("examples", each.content) for each in plan.examples[:1]]
    for name, text in _written(plan).items():
        titled = bool(EXAMPLES_TITLE.search(name))
        own = max(len(mark.findall(text)) for mark in wording.EXAMPLE_MARKS[: None if titled else -1])
        if titled and not own:
            lines = text.splitlines()[1:]
            own = sum(bool(wording.LIST_ITEM.match(each)) for each in lines) or text.count("```") // 2
            own = own or len([each for each in "\n".join(lines).split("\n\n") if each.strip()])
        count += own
        places += [(name, text)] * bool(own)
    return count, *next(iter(places or _written(plan).items()), ("task", ""))


def _few_examples(plan: CompiledPrompt) -> Found:
    count, name, quote = _examples(plan)
    # An agent's work is its calls, which a pair of input and output doesn't show.
    if count < ENOUGH_EXAMPLES and not plan.tools:
        yield (
            name,
            quote,
            f"The prompt has {count or 'none'}. Give {ENOUGH_EXAMPLES} or more varied examples.",
        )


def _no_counter_example(plan: CompiledPrompt) -> Found:
    count, name, quote = _examples(plan)
    # Among fixed choices, an example of one is a counter-example to the others.
    chooses = re.search(r'"enum"|"boolean"', as_json(plan.output.schema))
    contrasted = chooses and len({each.content for each in plan.examples[1::2]}) > 1
    if count and not contrasted and not any(map(wording.COUNTER_EXAMPLE.search, _written(plan).values())):
        yield name, quote, 'Add a likely wrong answer, marked "Bad example:", and say why it is wrong.'


def _buried_constraint(plan: CompiledPrompt) -> Found:
    for name, text in _instructions(plan).items():
        for paragraph in re.split(r"\n[ \t]*\n", text):
            lines = [each.strip() for each in paragraph.splitlines()]
            prose = lines[: next((at for at, x in enumerate(lines) if wording.LIST_ITEM.match(x)), None)]
            # Lines that each end a sentence are a list without its marks.
            if len(prose) > 2 and all(len(sentences(x)) < 2 and x[-1:] in ".。;；" for x in prose):
                continue
            said = sentences(joined := ("" if is_chinese(paragraph) else " ").join(prose))
            if len(said) >= PROSE_SENTENCES and estimate_tokens(joined) >= PROSE_TOKENS:
                fix = "Move this paragraph's rules to a list under a heading of their own."
                yield from [(name, each, fix) for each in said[1:] if wording.CONSTRAINT.search(each)][:1]


def _repeated_section(plan: CompiledPrompt) -> Found:
    """By runs of four words, which survive small edits. A run belongs to the first section that has it."""
    owners: dict[tuple[str, ...], str] = {}
    reported = set()
    for name, sentence in _sentences(plan):
        said = words(sentence)
        runs = {tuple(said[at : at + 4]) for at in range(len(said) - 3)}
        shared = Counter(owners.setdefault(run, name) for run in sorted(runs))
        del shared[name]
        for other, count in shared.most_common(1):
            if (
                count >= max(0.7 * len(runs), 6 if is_chinese(sentence) else 3)
                and (name, other) not in reported
            ):
                reported.add((name, other))
                yield (
                    name,
                    sentence,
                    f'Section "{other}" says this too. Keep one; to stress it, use key=[...].',
                )


def _dated_instruction(plan: CompiledPrompt) -> Found:
    for name, sentence in _sentences(plan):
        yield from [(name, sentence, fix) for each, fix in wording.DATED.items() if each.search(sentence)][:1]


def _use(slot: Slot, variable: str, opening: str = r"\{[{%]") -> re.Match[str] | None:
    return re.search(rf"{opening}[^{{}}]*?(?<![.\w]){re.escape(variable)}\b[^{{}}]*[%}}]\}}", slot.part.text)


def _cache_spoiler(plan: CompiledPrompt) -> Found:
    as_written = plan.definition.as_written
    for at, slot in enumerate(plan.slots):
        name, text = slot.part.name, slot.part.text
        uses = {each: use for each in sorted(slot.variables) if slot.template and (use := _use(slot, each))}
        if not uses or (slot.part.lifetime == "turn" and not as_written):
            continue
        first = min(uses.values(), key=lambda use: use.start())
        later = [each.part.text for each in plan.slots[at + 1 :] if as_written and not each.variables]
        fixed = estimate_tokens("\n".join([text[first.end() if as_written else 0 :], *later]))
        fast = [use[0] for each, use in uses.items() if wording.FAST_CHANGING.search(each)]
        if fixed >= CACHED_TOKENS:
            fix = "Move it to a short section of its own" + (", at the end." if as_written else ".")
            yield name, first[0], f"When it changes, about {fixed} fixed tokens miss the cache. {fix}"
        elif fast and plan.inputs.history:
            fix = f'lifetimes={{"{name}": "turn"}}' + ' and layout="cache"' * as_written
            yield (
                name,
                fast[0],
                f"It changes at each call, so the history after it is never cached. Set {fix}.",
            )


def _free_text(plan: CompiledPrompt) -> Found:
    root = plan.inputs.schema
    for slot in plan.slots:
        for name in sorted(slot.variables if slot.template else ()):
            free = any(
                each.get("type", "string") == "string"
                and each.keys().isdisjoint(["enum", "const", "pattern", "format"])
                for each in options(root["properties"].get(name, {}), root)
            )
            if free and wording.FREE_TEXT.search(name) and (use := _use(slot, name, r"\{\{")):
                fix = (
                    "pass it as input"
                    if plan.definition.inferred
                    else "it then travels in the user turn, as delimited data"
                )
                yield slot.part.name, use[0], f"Whoever writes it can instruct the model. Take it out: {fix}."


RULES: dict[str, Callable[[CompiledPrompt], Found]] = {
    "role-without-limits": _role_without_limits,
    "vague-verb": _vague_verb,
    "few-examples": _few_examples,
    "no-counter-example": _no_counter_example,
    "buried-constraint": _buried_constraint,
    "repeated-section": _repeated_section,
    "dated-instruction": _dated_instruction,
    "cache-spoiler": _cache_spoiler,
    "free-text": _free_text,
}
