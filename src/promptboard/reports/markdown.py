"""A result as a short summary for a pull request, in GitHub's Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from promptboard.evals.results import Run
from promptboard.experiments.changes import Change, Check
from promptboard.experiments.results import Blame, Comparison, Effect, Flip, Pruning
from promptboard.reports import outcomes, phrases, text
from promptboard.reports.phrases import Result

# GitHub refuses a comment of over 65,536 characters. Bytes are counted here, which is never fewer.
MAX_BYTES = 60_000
MAX_CASES = 5
MAX_ROWS = 30
MAX_DIFF = 20


def markdown_of(result: Result) -> str:
    _, word, reason = phrases.verdict(result)
    name = "" if isinstance(result, Check) else f" {_code(result.name)}"
    blocks = [f"### promptboard {phrases.COMMANDS[type(result)]}{name}: {word}", _prose(reason)]
    room = MAX_BYTES - len("".join(blocks).encode())
    for block in _body(result):
        # Only whole blocks are cut, so no table or fence is left open.
        if (room := room - len(block.encode()) - 2) < 0:
            blocks.append("The rest is left out for length. The terminal and `--json` have it.")
            break
        blocks.append(block)
    return "\n\n".join(blocks) + "\n"


def _ticks(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])


def _code(value: object, limit: int = 120) -> str:
    """Inside a code span, GitHub reads no markup, mention, link or emoji."""
    if value == "":
        return ""
    content = text.compact(value, limit)
    ticks = _ticks(content, 1)
    return f"{ticks} {content} {ticks}" if "`" in content else f"`{content}`"


def _prose(sentence: str) -> str:
    """Our own sentence, which may quote a user's text. A plain `name` in it stays code."""
    parts = re.split(r"(`[\w /.-]+`(?!`))", text.compact(sentence, 1000))
    for index in range(0, len(parts), 2):
        escaped = re.sub(r"[\\`*_\[\]<>&~$#]|^[-+=]|(?<=\d)[.)](?= )", r"\\\g<0>", parts[index])
        # GitHub finds mentions, references, links and emoji after unescaping; a zero-width space hides them.
        parts[index] = re.sub(r"[@#]|:(?=\S)|www(?=\.)", "\\g<0>&#8203;", escaped)
    return "".join(parts)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], limit: int = MAX_ROWS) -> Iterator[str]:
    if rows:
        lines = [header, ["---"] * len(header), *rows[:limit]]
        yield "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in lines)
    if len(rows) > limit:
        yield f"And {len(rows) - limit:,} more."


def _diffs(changes: Iterable[Change]) -> Iterator[str]:
    for change in changes:
        if lines := "\n".join(text.diff(change.diff, MAX_DIFF, 300)):
            fence = _ticks(lines, 3)
            yield f"{_code(change.name)}, {phrases.change(change)}:\n\n{fence}diff\n{lines}\n{fence}"


def _effect(label: str, effect: Effect) -> str:
    return f"{label}: **{phrases.value(effect)}** ({phrases.evidence(effect)})"


def _flips(title: str, flips: Sequence[Flip], metric: str, sides: tuple[str, str]) -> Iterator[str]:
    if flips:
        yield f"{title} {text.plural(len(flips), 'case')}:"
    rows = [
        [flip.after.case.id, phrases.inputs(flip, 120), phrases.expected(flip, 80)]
        + [phrases.answer(trial, metric, 80) for trial in (flip.before, flip.after)]
        for flip in flips[:MAX_CASES]
    ]
    yield from _table(["Case", "Input", "Expected", *sides], [list(map(_code, row)) for row in rows])
    if len(flips) > MAX_CASES:
        yield f"And {len(flips) - MAX_CASES:,} more."


def _body(result: Result) -> Iterator[str]:
    if isinstance(result, Check):
        yield from _check(result)
        return
    for label, said in phrases.cautions(result)[-MAX_CASES:]:
        yield f"> **{label}:** {_prose(said)}"
    if isinstance(result, Run):
        yield from _run(result)
        scope = text.size(result) + (f" on {result.model}" if result.model else "")
        spending = text.spending(result)
    else:
        if isinstance(result, Comparison):
            yield from _comparison(result)
        else:
            yield from _blame(result) if isinstance(result, Blame) else _pruning(result)
        scope, spending = phrases.scope(result), phrases.spending(result)
    figures = (
        f"{label}: {figure}" + (f" ({remark})" if remark else "") for label, figure, remark in spending
    )
    yield _prose(" · ".join([scope, *figures]))


def _run(run: Run) -> Iterator[str]:
    rows = [
        [_code(name), text.score(each.value), text.interval(each), f"{each.scored:,}", f"{each.unscored:,}"]
        for name, each in run.metrics.items()
    ]
    yield from _table(["Metric", "Score", "95% interval", "Cases", "Unscored"], rows)
    if len(run.gates) > 1:
        gates = sorted(run.gates, key=lambda gate: gate.verdict == "pass")
        yield from _table(["Gate", "Why"], [[gate.verdict, _prose(text.finding(gate))] for gate in gates])
    flaky = [[_code(each.id), text.passes(each)] for each in (run.stability.flaky if run.stability else ())]
    yield from _table(["Flaky cases", "Repeats"], flaky, MAX_CASES)
    kinds = [[_code(kind), text.score(each.value), f"{each.broke:,}"] for kind, each in run.kinds.items()]
    yield from _table(["Perturbation", "Passed", "Broke"], kinds)
    for each in run.findings:
        said = _prose(f"{each.cause} {each.evidence} {each.fix}")
        yield f"**Likely cause:** {said} Confirm with {_code(each.command, 500)}"
    trials = outcomes.by_outcome(run)
    errors = [[f"{len(group):,}", _code(said, 300)] for said, group in outcomes.by_message(trials["error"])]
    yield from _table(["Errors", "No answer came, so these are not counted as wrong"], errors, MAX_CASES)
    worst = list({(t.case.id, t.case.hash): t for t in trials["wrong"] + trials["partial"]}.values())
    rows = [
        [
            _code(trial.case.id),
            " ".join(_code(each) for each in list(trial.case.inputs.values())[:4]),
            _code(trial.case.expected) if trial.case.answers else "",
            _code(trial.reply if trial.status == "invalid" else trial.output),
        ]
        for trial in worst[:MAX_CASES]
    ]
    yield from _table(["Worst cases", "Input", "Expected", "Got"], rows)
    if len(worst) > MAX_CASES:
        yield f"And {len(worst) - MAX_CASES:,} more."


def _comparison(result: Comparison) -> Iterator[str]:
    yield from (_effect(*each) for each in phrases.effects(result))
    rows = [[_prose(label), _code(a), _code(b), growth] for label, a, b, growth in phrases.sides(result)]
    yield from _table(["", f"A: {_code(result.a.label)}", f"B: {_code(result.b.label)}", "Change"], rows)
    yield from _flips("B broke", result.broken, result.metric, ("A", "B"))
    yield from _flips("B fixed", result.fixed, result.metric, ("A", "B"))


def _blame(result: Blame) -> Iterator[str]:
    yield from (_effect(*each) for each in phrases.effects(result))
    changes = phrases.changes(result)
    rows = [
        [_code(each.name), phrases.change(each), accused and f"**{accused}**"] for each, accused in changes
    ]
    yield from _table(["Since the lock", "Change", ""], rows)
    for culprit in result.culprits:
        yield _effect(f"Effect of {_code(phrases.culprit(culprit))}", culprit.effect)
        yield from _diffs(culprit.changes)
        yield from _flips("It broke", culprit.broken, result.metric, ("Before", "Now"))
    yield from _diffs(each for each, accused in changes if accused and each.kind == "code")


def _pruning(result: Pruning) -> Iterator[str]:
    if result.remove:
        yield f"Remove {', '.join(map(_code, result.remove))} to save {phrases.saving(result)}."
    yield from (_effect(*each) for each in phrases.effects(result))
    rows = [
        [
            *(
                _code(each.name),
                f"{each.tokens:,}",
                phrases.value(each.effect),
                phrases.interval(each.effect),
            ),
            phrases.STATUSES[each.status][0] + (f", kept: {_prose(each.kept)}" if each.kept else ""),
        ]
        for each in result.sections
    ]
    yield from _table(["Section", "Tokens", "Effect", "95% interval", "Finding"], rows)


def _check(result: Check) -> Iterator[str]:
    prompts = sorted(result.prompts, key=lambda each: (not each.problems, not each.warnings))
    rows = [
        [_code(each.target), "**stale**" if each.problems else "ok", str(each.passed), str(each.due)]
        for each in prompts
    ]
    yield from _table(["Prompt", "Status", "Passed", "Next check due"], rows)
    for each in prompts:
        if said := [*each.problems, *(f"Warning: {warning}" for warning in each.warnings)]:
            yield f"#### {_code(each.target)}"
            yield "\n".join(f"- {_prose(line)}" for line in said[:MAX_ROWS])
            yield from _diffs(each.changes[:MAX_CASES])
