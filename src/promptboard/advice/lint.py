"""Advice on a prompt's structure, from rules and with no model call."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from promptboard.advice import lint_rules
from promptboard.core.i18n import and_list, comma_list, marked, paragraph, tr
from promptboard.core.jsondata import as_json
from promptboard.core.text.words import EXAMPLES_TITLE, is_chinese, sentences, words
from promptboard.core.tokens import estimate_tokens
from promptboard.errors import UsageError
from promptboard.prompts.compiled import CompiledPrompt, Slot
from promptboard.prompts.contracts.schema import options
from promptboard.runtime.define import load
from promptboard.runtime.prompt import Prompt, compiled_of

ADVICE = marked(
    "This is advice from simple rules, not a measurement. Test a change with promptboard compare."
)
MIN_EXAMPLES = 3
# The minimum size of a paragraph of prose, and of fixed text that is worth caching.
PROSE_SENTENCES, PROSE_TOKENS, CACHED_TOKENS = 4, 60, 100

# A section, the evidence and the fix.
Problems = Iterator[tuple[str, str, str]]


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
        return {**asdict(self), "note": tr(ADVICE)}


def lint(prompt: Prompt[..., Any] | str | os.PathLike[str], *, ignore: Iterable[str] = ()) -> Lint:
    """Advice on a prompt or a prompt file. ``ignore`` takes the ids of rules, or ``id@section``."""
    prompt = load(prompt) if isinstance(prompt, str | os.PathLike) else prompt
    if not isinstance(prompt, Prompt):
        raise UsageError(tr("lint takes a prompt or a prompt file, not {prompt!r}.", prompt=prompt))
    ignored = {each.strip().casefold() for each in ([ignore] if isinstance(ignore, str) else ignore)}
    if unknown := sorted({each.partition("@")[0] for each in ignored} - RULES.keys()):
        raise UsageError(
            tr(
                'No lint rule "{unknown}". The rules are: {names}.',
                unknown=unknown[0],
                names=comma_list(RULES),
            )
        )
    findings = (
        Advice(rule, section, _shorten(evidence), fix)
        for rule, check in RULES.items()
        for section, evidence, fix in check(compiled_of(prompt))
        if ignored.isdisjoint([rule, f"{rule}@{section.casefold()}"])
    )
    return Lint(compiled_of(prompt).name, list(dict.fromkeys(findings)))


def _shorten(text: str) -> str:
    return text if len(text := " ".join(text.split())) <= 160 else f"{text[:159]}…"


def _written(compiled: CompiledPrompt) -> dict[str, str]:
    """What the author wrote in each section, without what promptboard adds."""
    return {each.name: each.text for each in compiled.definition.sections if isinstance(each.text, str)}


def _instructions(compiled: CompiledPrompt) -> dict[str, str]:
    """Without examples, code and headings, which are not instructions."""
    return {
        name: re.sub(r"(?ms)^[ \t]*+```.*?(?:^[ \t]*+```|\Z)|^#[^\n]*|^</?[\w-]+>", "", text)
        for name, text in _written(compiled).items()
        if not EXAMPLES_TITLE.search(name)
    }


def _sentences(compiled: CompiledPrompt) -> Iterator[tuple[str, str]]:
    for name, text in _instructions(compiled).items():
        for line in text.splitlines():
            marker = lint_rules.LIST_ITEM.match(line)
            yield from ((name, each) for each in sentences(line[marker.end() if marker else 0 :]))


def _role_without_limits(compiled: CompiledPrompt) -> Problems:
    if not any(map(lint_rules.LIMIT.search, _written(compiled).values())):
        for name, sentence in _sentences(compiled):
            if lint_rules.ROLE.search(sentence):
                yield name, sentence, tr("Say what is outside this role, and what to do with such a request.")
                return


def _vague_verb(compiled: CompiledPrompt) -> Problems:
    for name, sentence in _sentences(compiled):
        if lint_rules.VAGUE.search(sentence):
            yield (
                name,
                sentence,
                tr('Name the action and its result, as in "list the three main complaints".'),
            )


def _examples(compiled: CompiledPrompt) -> tuple[int, str, str]:
    """How many there are, the section of the first, and a quote from there."""
    count, places = (
        len(compiled.examples) // 2,
        [("examples", each.content) for each in compiled.examples[:1]],
    )
    for name, text in _written(compiled).items():
        titled = bool(EXAMPLES_TITLE.search(name))
        own = max(len(mark.findall(text)) for mark in lint_rules.EXAMPLE_MARKS[: None if titled else -1])
        if titled and not own:
            lines = text.splitlines()[1:]
            own = sum(bool(lint_rules.LIST_ITEM.match(each)) for each in lines) or text.count("```") // 2
            own = own or len([each for each in "\n".join(lines).split("\n\n") if each.strip()])
        count += own
        if own:
            places.append((name, text))
    return count, *next(iter(places or _written(compiled).items()), ("task", ""))


def _few_examples(compiled: CompiledPrompt) -> Problems:
    count, name, quote = _examples(compiled)
    # An agent's work is its calls, which a pair of input and output doesn't show.
    if count < MIN_EXAMPLES and not compiled.tools:
        template = marked("The prompt has {count}. Give {enough} or more varied examples.")
        if not count:
            template = marked("The prompt has none. Give {enough} or more varied examples.")
        yield name, quote, tr(template, count=count, enough=MIN_EXAMPLES)


def _no_counter_example(compiled: CompiledPrompt) -> Problems:
    count, name, quote = _examples(compiled)
    # Among fixed choices, an example of one is a counter-example to the others.
    chooses = re.search(r'"enum"|"boolean"', as_json(compiled.output.schema))
    contrasted = chooses and len({each.content for each in compiled.examples[1::2]}) > 1
    if (
        count
        and not contrasted
        and not any(map(lint_rules.COUNTER_EXAMPLE.search, _written(compiled).values()))
    ):
        yield name, quote, tr('Add a likely wrong answer, marked "Bad example:", and say why it is wrong.')


def _buried_constraint(compiled: CompiledPrompt) -> Problems:
    for name, text in _instructions(compiled).items():
        for block in re.split(r"\n[ \t]*\n", text):
            lines = [each.strip() for each in block.splitlines()]
            prose = lines[
                : next((index for index, line in enumerate(lines) if lint_rules.LIST_ITEM.match(line)), None)
            ]
            # Lines that each end a sentence are a list without its marks.
            if len(prose) > 2 and all(len(sentences(line)) < 2 and line[-1:] in ".。;；" for line in prose):
                continue
            parts = sentences(joined := ("" if is_chinese(block) else " ").join(prose))
            constraint = next(filter(lint_rules.CONSTRAINT.search, parts[1:]), None)
            if constraint and len(parts) >= PROSE_SENTENCES and estimate_tokens(joined) >= PROSE_TOKENS:
                yield (
                    name,
                    constraint,
                    tr("Move this paragraph's rules to a list under a heading of their own."),
                )


def _repeated_section(compiled: CompiledPrompt) -> Problems:
    """Compares word 4-grams, which survive small edits. Each belongs to the first section that has it."""
    owners: dict[tuple[str, ...], str] = {}
    reported = set()
    for name, sentence in _sentences(compiled):
        parts = words(sentence)
        ngrams = {tuple(parts[index : index + 4]) for index in range(len(parts) - 3)}
        shared = Counter(owners.setdefault(ngram, name) for ngram in sorted(ngrams))
        del shared[name]
        for other, count in shared.most_common(1):
            needed = max(0.7 * len(ngrams), 6 if is_chinese(sentence) else 3)
            if count >= needed and (name, other) not in reported:
                reported.add((name, other))
                fix = tr(
                    'Section "{other}" says this too. Keep one; to stress it, use key=[...].', other=other
                )
                yield name, sentence, fix


def _dated_instruction(compiled: CompiledPrompt) -> Problems:
    for name, sentence in _sentences(compiled):
        if fixes := [fix for pattern, fix in lint_rules.DATED.items() if pattern.search(sentence)]:
            yield name, sentence, tr(fixes[0])


def _use(slot: Slot, variable: str, opening: str = r"\{[{%]") -> re.Match[str] | None:
    return re.search(rf"{opening}[^{{}}]*?(?<![.\w]){re.escape(variable)}\b[^{{}}]*[%}}]\}}", slot.part.text)


def _cache_spoiler(compiled: CompiledPrompt) -> Problems:
    as_written = compiled.definition.as_written
    for index, slot in enumerate(compiled.slots):
        name, text = slot.part.name, slot.part.text
        uses = {each: use for each in sorted(slot.variables) if slot.template and (use := _use(slot, each))}
        if not uses or (slot.part.lifetime == "turn" and not as_written):
            continue
        first = min(uses.values(), key=lambda use: use.start())
        later = [each.part.text for each in compiled.slots[index + 1 :] if as_written and not each.variables]
        fixed = estimate_tokens("\n".join([text[first.end() if as_written else 0 :], *later]))
        fast = [use[0] for each, use in uses.items() if lint_rules.FAST_CHANGING.search(each)]
        if fixed >= CACHED_TOKENS:
            cost = tr("When it changes, about {count} fixed tokens miss the cache.", count=fixed)
            if as_written:
                fix = tr("Move it to a short section of its own, at the end.")
            else:
                fix = tr("Move it to a short section of its own.")
            yield name, first[0], paragraph([cost, fix])
        elif fast and compiled.inputs.history:
            settings = [f'lifetimes={{"{name}": "turn"}}']
            if as_written:
                settings.append('layout="cache"')
            template = marked(
                "It changes at each call, so the history after it is never cached. Set {settings}."
            )
            yield name, fast[0], tr(template, settings=and_list(settings))


def _free_text(compiled: CompiledPrompt) -> Problems:
    root = compiled.inputs.schema
    for slot in compiled.slots:
        for name in sorted(slot.variables if slot.template else ()):
            free = any(
                each.get("type", "string") == "string"
                and each.keys().isdisjoint(["enum", "const", "pattern", "format"])
                for each in options(root["properties"].get(name, {}), root)
            )
            if free and lint_rules.FREE_TEXT.search(name) and (use := _use(slot, name, r"\{\{")):
                if compiled.definition.inferred:
                    fix = tr("Take it out: pass it as input.")
                else:
                    fix = tr("Take it out: it is then sent in the user turn, as delimited data.")
                yield (
                    slot.part.name,
                    use[0],
                    paragraph([tr("Whoever writes it can instruct the model."), fix]),
                )


RULES: dict[str, Callable[[CompiledPrompt], Problems]] = {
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
