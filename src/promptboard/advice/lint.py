"""Advice on a prompt's structure, from rules and with no model call."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import takewhile
from typing import Any

from promptboard.advice import lint_rules
from promptboard.advice.lint_text import instruction_sentences, instructions_of, own_clauses, written_sections
from promptboard.core.i18n import and_list, comma_list, marked, paragraph, tr
from promptboard.core.stored_messages import english_data
from promptboard.core.text.negation import negations
from promptboard.core.text.words import EXAMPLES_TITLE, is_chinese, sentences, words
from promptboard.core.tokens import estimate_tokens
from promptboard.errors import UsageError
from promptboard.evals.diagnosis.examples import TURN, possible_examples
from promptboard.evals.diagnosis.instructions import LIST_ITEM, QUOTATION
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
SHORT_TOKENS = 80
# In longer prompts that people wrote, over a tenth of the findings on roles and buried rules were wrong.
MAX_PLAIN_TOKENS = 250
# A line of fewer tokens was not wrapped.
WRAPPED_TOKENS = 12
# Rules of earlier releases, which ``ignore`` still accepts.
REMOVED_RULES = {"no-counter-example"}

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
        return english_data({**asdict(self), "note": tr(ADVICE)})


def lint(prompt: Prompt[..., Any] | str | os.PathLike[str], *, ignore: Iterable[str] = ()) -> Lint:
    """Advice on a prompt or a prompt file. ``ignore`` takes the ids of rules, or ``id@section``."""
    prompt = load(prompt) if isinstance(prompt, str | os.PathLike) else prompt
    if not isinstance(prompt, Prompt):
        raise UsageError(tr("lint takes a prompt or a prompt file, not {prompt!r}.", prompt=prompt))
    ignored = {each.strip().casefold() for each in ([ignore] if isinstance(ignore, str) else ignore)}
    if unknown := sorted({each.partition("@")[0] for each in ignored} - RULES.keys() - REMOVED_RULES):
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


def _role_without_limits(compiled: CompiledPrompt) -> Problems:
    text = "\n".join(written_sections(compiled).values())
    if estimate_tokens(text) > MAX_PLAIN_TOKENS or lint_rules.SCOPE.search(text):
        return
    for name, sentence in instruction_sentences(compiled):
        if role := lint_rules.ROLE.search(sentence):
            if lint_rules.EMPTY_ROLE.match(sentence[role.end() :].lstrip()):
                yield (
                    name,
                    sentence,
                    tr("This role fits any task. Say whom it serves, with what, and what is outside it."),
                )
            # A return type with fixed choices or fields is a limit too.
            elif compiled.output.is_text and not _may_set_limits(compiled, text):
                yield name, sentence, tr("Say what is outside this role, and what to do with such a request.")
            return


def _may_set_limits(compiled: CompiledPrompt, text: str) -> bool:
    """A long prompt may set one in any words, and so may any clause that isn't plainly work."""
    if lint_rules.LIMIT.search(text) or lint_rules.LENGTH.search(text):
        return True
    clauses = (
        each.strip()
        for _, sentence in instruction_sentences(compiled)
        for each in re.split("[,;，；]", sentence)
    )
    return estimate_tokens(text) > SHORT_TOKENS or not all(
        lint_rules.PLAIN_WORK.match(each) or lint_rules.ROLE.search(each) for each in clauses if each
    )


def _tasks(sentence: str) -> list[str]:
    return [each for each in own_clauses(sentence) if not lint_rules.CONSTRAINT.search(each)]


def _vague_verb(compiled: CompiledPrompt) -> Problems:
    found = list(instruction_sentences(compiled))
    tasks = "\n".join(each for _, sentence in found for each in _tasks(sentence))
    # Among several vague verbs, one as loose as "suggest" doesn't make the result clear.
    result = lint_rules.EXACT_RESULT if len(lint_rules.STUDY_VERB.findall(tasks)) > 2 else lint_rules.RESULT
    # A long prompt says what it wants in more ways than a rule can know.
    is_long = estimate_tokens(tasks) > SHORT_TOKENS
    has_result = not compiled.output.is_text or bool(result.search(tasks))
    has_result = has_result or any(map(TURN.search, written_sections(compiled).values()))
    for name, sentence in found:
        # In a long prompt, a line with no full stop is the title of what follows it.
        is_title = is_long and sentence[-1] not in ".!。！"
        has_vague_verb = not is_long and _has_vague_verb(_tasks(sentence), has_result)
        if has_vague_verb or (not is_title and _has_vague_manner(sentence)):
            yield (
                name,
                sentence,
                tr('Name the action and its result, as in "list the three main complaints".'),
            )


def _has_vague_manner(sentence: str) -> bool:
    """One that is quoted or forbidden, as in 不得酌情处理, is not asked for."""
    if not (manner := lint_rules.VAGUE_MANNER.search(text := QUOTATION.sub("…", sentence))):
        return False
    clause = (
        re.split("[,;，；]", text[: manner.start()])[-1] + re.split("[,;，；]", text[manner.start() :])[0]
    )
    return not (negations(clause) or lint_rules.BAN.search(clause))


def _has_vague_verb(clauses: list[str], has_result: bool) -> bool:
    """Other clauses may say how to do it, and to analyse or to help is a step towards any result."""
    matches = [lint_rules.VAGUE_CLAUSE.fullmatch(each) for each in clauses]
    vague = [each for each in matches if each]
    if not vague or len(clauses) > 3 * len(vague):
        return False
    if any(each.lastgroup for each in vague):
        # One such verb may lead up to the clause that gives the result.
        has_several = len(vague) > 1 or len(lint_rules.STUDY_VERB.findall(vague[0][0])) > 1
        return not has_result and (has_several or bool(matches[-1]))
    return bool(matches[-1]) and not (has_result and len(clauses) > 1)


def _examples(compiled: CompiledPrompt) -> tuple[int, str, str]:
    """How many there are, the section of the first, and a quote from there."""
    count, places = (
        len(compiled.examples) // 2,
        [("examples", each.content) for each in compiled.examples[:1]],
    )
    for name, text in written_sections(compiled).items():
        count += (own := _count_examples(name, text))
        if own:
            places.append((name, text))
    return count, *next(iter(places or written_sections(compiled).items()), ("task", ""))


def _count_examples(name: str, text: str) -> int:
    """Text that only looks like examples counts too."""
    titled = bool(EXAMPLES_TITLE.search(name))
    *marked_counts, arrows = (len(mark.findall(text)) for mark in lint_rules.EXAMPLE_MARKS)
    # Two labels that both come again and again, as "Review:" and "Sentiment:" do, mark pairs.
    labels = Counter(label for label, _ in lint_rules.LABELLED.findall(text)).most_common(2)
    pairs = labels[1][1] if len(labels) > 1 and labels[1][1] > 1 else 0
    count = max(*marked_counts, pairs, arrows if titled or arrows >= MIN_EXAMPLES else 0)
    intro = lint_rules.EXAMPLES_FOLLOW.search(text)
    if count > 1 or not (titled or intro):
        return count
    body = text[intro.end() :] if intro else text.partition("\n")[2]
    lines = [each for each in body.splitlines() if each.strip()]
    items = (
        sum(bool(LIST_ITEM.match(each)) for each in lines) - 2 * body.count("\n|-") or body.count("```") // 2
    )
    if items or count or not titled:
        return max(items, count, 1)
    blocks = len([each for each in body.split("\n\n") if each.strip()])
    return blocks if blocks > 1 else len(lines)


def _may_have_more_examples(compiled: CompiledPrompt) -> bool:
    written = written_sections(compiled)
    if any(
        EXAMPLES_TITLE.search(each.name) for each in compiled.definition.sections if each.name not in written
    ):
        return True
    counted = sum(_count_examples(name, text) for name, text in written.items())
    return possible_examples("\n\n".join(written.values())) > counted


def _few_examples(compiled: CompiledPrompt) -> Problems:
    count, name, quote = _examples(compiled)
    # An agent's work is its calls, which a pair of input and output doesn't show.
    if count < MIN_EXAMPLES and not compiled.tools and not _may_have_more_examples(compiled):
        template = marked("The prompt has {count}. Give {enough} or more varied examples.")
        if not count:
            template = marked("The prompt has none. Give {enough} or more varied examples.")
        yield name, quote, tr(template, count=count, enough=MIN_EXAMPLES)


def _buried_constraint(compiled: CompiledPrompt) -> Problems:
    if estimate_tokens("\n".join(instructions_of(compiled).values())) > MAX_PLAIN_TOKENS:
        return
    for name, text in instructions_of(compiled).items():
        for block in re.split(r"\n[ \t]*\n", text):
            lines = [each.strip() for each in block.splitlines()]
            prose = list(takewhile(lambda line: not LIST_ITEM.match(line), lines))
            if sentence := next(filter(None, map(_run_on_constraints, prose)), None):
                yield (
                    name,
                    sentence,
                    tr("Give each of these rules a line, in a list under a heading of its own."),
                )
            elif sentence := next(filter(None, map(_constraint_in_prose, _unwrapped(prose))), None):
                yield (
                    name,
                    sentence,
                    tr("Move this paragraph's rules to a list under a heading of their own."),
                )


def _run_on_constraints(line: str) -> str | None:
    """A sentence that strings rules together, in a line that also holds the task."""
    others = 0
    for sentence in sentences(line):
        clauses = own_clauses(sentence)
        rules = [index for index, each in enumerate(clauses) if lint_rules.CONSTRAINT.search(each)]
        if rules:
            # One ban may have several verbs, as in 不要编造、跑题、报价.
            has_or = clauses[-1].startswith("or ") and len(clauses) - rules[-1] > 2
            count = len(rules) + int(has_or or clauses[rules[-1]].count("、") > 1)
            if count > 1 and (before := others + rules[0]) and count + before > 3:
                return sentence
        if _has_many_rules(sentence, clauses, after_task=others > 0):
            return sentence
        others += len(clauses) - len(rules)
    return None


def _has_many_rules(sentence: str, clauses: list[str], after_task: bool) -> bool:
    """At least one must be a ban, an order or a length. The others may only say how to write."""
    strict = [bool(lint_rules.CONSTRAINT.search(each) or lint_rules.LENGTH.search(each)) for each in clauses]
    rules = [at for at, each in enumerate(clauses) if strict[at] or lint_rules.MANNER.search(each)]
    if (
        not any(strict)
        or lint_rules.DESCRIPTION.match(sentence)
        or any(map(lint_rules.CONDITION.search, clauses))
    ):
        return False
    commas = len(re.findall("[,;，；]", QUOTATION.sub("…", sentence)))
    return len(rules) >= (2 if commas > 2 else 3) and (after_task or rules[0] > 0)


def _unwrapped(lines: list[str]) -> Iterator[str]:
    """A line runs on only if it is long and stops inside a sentence. So a rule may have a line of its own."""
    run = []
    for line in lines:
        run.append(line)
        if estimate_tokens(line) < WRAPPED_TOKENS or line.rstrip('"”)）*')[-1:] in ".!?:;。！？：；":
            yield ("" if is_chinese(line) else " ").join(run)
            run = []
    yield ("" if is_chinese("".join(run)) else " ").join(run)


def _constraint_in_prose(text: str) -> str | None:
    if len(parts := sentences(text)) < PROSE_SENTENCES:
        return None
    # After a comma, 避免 gives a purpose.
    rules = [
        any(map(lint_rules.CONSTRAINT.search, own_clauses(each.replace("，避免", "")))) for each in parts
    ]
    # A short paragraph that starts or ends with a rule doesn't hide its rules.
    if estimate_tokens(text) < PROSE_TOKENS and (rules[0] or rules[-1]):
        return None
    return next((each for each, is_rule in zip(parts[1:], rules[1:], strict=True) if is_rule), None)


def _repeated_section(compiled: CompiledPrompt) -> Problems:
    """A sentence repeats another if it only adds or drops a few words. With a word replaced, it says more."""
    owners: dict[tuple[str, ...], tuple[str, str]] = {}
    reported = set()
    for name, sentence in instruction_sentences(compiled):
        # Data, such as a scale or a table of tools, repeats by design.
        is_prose = sentence[-1] in ".!。！" or lint_rules.CONSTRAINT.search(sentence)
        parts = _plain_words(sentence) if is_prose and not lint_rules.LABELLED.match(sentence) else []
        ngrams = {tuple(parts[index : index + 4]) for index in range(len(parts) - 3)}
        shared = Counter(owners.setdefault(ngram, (name, sentence)) for ngram in sorted(ngrams))
        for (other, earlier), count in shared.most_common(1):
            is_long = len(words(sentence)) >= (9 if is_chinese(sentence) else 6)
            if (
                other != name
                and is_long
                and count >= 0.7 * len(ngrams)
                and (name, other) not in reported
                and _agree(sentence, earlier)
            ):
                reported.add((name, other))
                fix = tr(
                    'Section "{other}" says this too. Keep one; to stress it, use key=[...].', other=other
                )
                yield name, sentence, fix


def _plain_words(sentence: str) -> list[str]:
    return words(lint_rules.EMPHASIS.sub("", sentence))


def _agree(one: str, other: str) -> bool:
    first, second = set(_plain_words(one)), set(_plain_words(other))
    return (first <= second or second <= first) and len(negations(one)) == len(negations(other))


def _dated_instruction(compiled: CompiledPrompt) -> Problems:
    for name, sentence in instruction_sentences(compiled):
        if fixes := [
            fix for pattern, fix in lint_rules.DATED.items() if pattern.search(QUOTATION.sub("…", sentence))
        ]:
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
        for name in sorted(
            slot.variables if slot.template and not slot.part.message.startswith("user") else ()
        ):
            free = any(
                each.get("type", "string") == "string"
                and each.keys().isdisjoint(["enum", "const", "pattern", "format"])
                for each in options(root["properties"].get(name, {}), root)
            )
            named = lint_rules.FREE_TEXT.search(name) and not lint_rules.ADDRESS.search(name)
            use = _use(slot, name, r"\{\{") if free and named else None
            if use and not re.search(r"\| *(?:length|count|wordcount|int)\b", use[0]):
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
    "buried-constraint": _buried_constraint,
    "repeated-section": _repeated_section,
    "dated-instruction": _dated_instruction,
    "cache-spoiler": _cache_spoiler,
    "free-text": _free_text,
}
