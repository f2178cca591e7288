"""Where the mistakes are: by field, and by class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from promptboard.core.i18n import in_quotes, paragraph, tr, trc, trn
from promptboard.evals.labels import INVALID, MAX_LENGTH, OTHER
from promptboard.evals.results import ClassScores, Run
from promptboard.experiments.results import Flip
from promptboard.reports import text
from promptboard.reports.blocks import (
    Block,
    Cell,
    Detail,
    GroupBlock,
    Inline,
    ParagraphBlock,
    TableBlock,
    TableRow,
    quote,
)
from promptboard.reports.views.scores import estimate_cell

Counts = Mapping[str, Mapping[str, int]]
_CONFUSIONS = 3
_LABEL_WIDTH = 24


def fields(run: Run, detail: Detail) -> Iterator[Block]:
    if len(run.fields) < 2:
        return
    alone = Counter(_only_wrong_field(each.fields) for each in run.trials)
    ranked = sorted(run.fields.items(), key=lambda item: 1 if item[1].value is None else item[1].value)
    rows: list[TableRow] = []
    for path, score in ranked[: detail.slices]:
        marks = [gate.threshold for gate in run.gates if gate.name == f"accuracy.{path}"]
        rows.append([quote(path, 60), f"{score.scored:,}", estimate_cell(score, marks)])
    blocks: list[Block] = [
        TableBlock(rows, [tr("Field"), tr("Cases"), tr("Score")], text.overflow(len(ranked), len(rows)))
    ]
    wrong = sum(each.scores.get("accuracy") not in (None, 1) for each in run.trials)
    if path := max(filter(None, alone), key=alone.__getitem__, default=""):
        sentence = trn(
            "{field} is the only wrong field in {alone:,} of {count:,} wrong answer.",
            "{field} is the only wrong field in {alone:,} of {count:,} wrong answers.",
            wrong,
            field=path,
            alone=alone[path],
        )
        blocks.insert(0, ParagraphBlock(sentence))
    yield GroupBlock(Cell(tr("By field"), note=tr("weakest first")), blocks)


def _only_wrong_field(scores: Mapping[str, float | None]) -> str:
    """A list is wrong because a field of its items is."""
    wrong = [path for path, score in scores.items() if score is not None and score < 1]
    wrong = [path for path in wrong if not any(each.startswith(f"{path}.") for each in wrong)]
    return wrong[0] if len(wrong) == 1 else ""


def classes(run: Run, detail: Detail) -> Iterator[Block]:
    """A summary has room for the weakest two fields, and for none that is always right."""
    ranked = sorted(run.classes, key=lambda name: run.classes[name].f1.value)
    if not detail.page:
        ranked = [name for name in ranked if run.classes[name].f1.value < 1][:2]
    for name in ranked[: detail.slices]:
        counts, scores = run.confusion[name], run.classes[name]
        if len(scores.labels) < 2 and not _mistakes(counts):
            continue
        f1 = estimate_cell(scores.f1)
        title = tr("By class") if name == "output" else tr("By class of {field}", field=name)
        blocks: list[Block] = [
            ParagraphBlock(confusions_in_words(counts)),
            _class_table(scores, detail),
            *_heat_map(counts, list(scores.labels), detail),
        ]
        yield GroupBlock(Cell(title, note=tr("macro F1 {f1.text}, {f1.note}", f1=f1)), blocks)


def _mistakes(counts: Counts) -> Counter[tuple[str, str]]:
    return Counter({(e, got): n for e, row in counts.items() for got, n in row.items() if got != e})


def confusions_in_words(counts: Counts) -> str:
    mistakes, received = _mistakes(counts), Counter[str]()
    for (_, got), count in mistakes.items():
        received[got] += count
    sentences = []
    for got, count in received.most_common(1):
        total, sources = mistakes.total(), sum(each == got for _, each in mistakes)
        if 2 * count > total and sources > 1:
            values = {"count": count, "total": total, "label": _named(got)}
            if count == total:
                sentences.append(tr("All {total:,} mistakes went to {label}.", **values))
            else:
                sentences.append(tr("{count:,} of the {total:,} mistakes went to {label}.", **values))
    for (expected, got), count in mistakes.most_common(_CONFUSIONS):
        sentences.append(
            tr(
                "{expected} became {got} in {count:,} of {total:,}.",
                expected=_named(expected),
                got=_named(got),
                count=count,
                total=sum(counts[expected].values()),
            )
        )
    return paragraph(sentences)


def _named(label: str) -> str:
    special = {INVALID: tr("an invalid reply"), OTHER: tr("an answer that is not a label")}
    return special.get(label) or in_quotes(text.compact(label, MAX_LENGTH))


def _class_table(scores: ClassScores, detail: Detail) -> TableBlock:
    ranked = sorted(scores.labels.items(), key=lambda item: item[1].f1.value)
    rows: list[TableRow] = []
    for label, each in ranked[: detail.slices]:
        ratios = [estimate_cell(ratio) for ratio in (each.precision, each.recall, each.f1)]
        shown = [Cell(ratio.text, note=ratio.note if detail.page else "") for ratio in ratios]
        rows.append([quote(label, 40), f"{each.count:,}", *shown])
    header = [trc("a class", "Label"), tr("Expected"), tr("Precision"), tr("Recall"), tr("F1")]
    return TableBlock(rows, header, text.overflow(len(ranked), len(rows)), layout="records")


def _heat_map(counts: Counts, labels: Sequence[str], detail: Detail) -> Iterator[Block]:
    """With too many labels, it shows those of the commonest mistakes. The rest share the last column."""
    mistakes = _mistakes(counts)
    order = list(dict.fromkeys([*labels, *(got for _, got in mistakes)]))
    by_trouble = dict.fromkeys([*(each for pair, _ in mistakes.most_common() for each in pair), *order])
    kept = set(list(by_trouble)[: detail.labels])
    columns = [each for each in order if each in kept]
    is_cut = len(columns) < len(order)
    # Names that don't fit above their columns are replaced by the rows' numbers.
    room = sum(len(each.encode("gb18030", "replace")) + 2 for each in columns) + _LABEL_WIDTH
    numbers = {each: str(n) for n, each in enumerate(filter(counts.__contains__, columns), 1)}
    numbers = numbers if room > detail.width else {}
    rows = []
    for expected in filter(counts.__contains__, columns):
        row, total = counts[expected], sum(counts[expected].values())
        values = [(row.get(got, 0), got == expected) for got in columns]
        values += [(total - sum(count for count, _ in values), False)] if is_cut else []
        label = quote(f"{numbers.get(expected, '')} {expected}", 40 if detail.page else _LABEL_WIDTH)
        rows.append([label, *(_heat_cell(count, total, is_right) for count, is_right in values)])
    special = {INVALID: tr("(invalid)"), OTHER: tr("(other)")}
    header: list[Inline] = [
        tr("Expected ↓ got →"),
        *(numbers.get(e) or special.get(e) or quote(e, _LABEL_WIDTH) for e in columns),
    ]
    footer = (
        tr("These are the labels of the commonest mistakes. The JSON output has them all.") if is_cut else ""
    )
    yield TableBlock(rows, [*header, tr("rest")] if is_cut else header, footer, layout="heat")


def _heat_cell(count: int, total: int, is_right: bool) -> Cell:
    if not count:
        return Cell("·", "muted")
    return Cell(f"{count:,}", "pass" if is_right else "fail", heat=count / total)


def what_changed(flips: Sequence[Flip]) -> Iterator[Block]:
    """The fields and the short answers that most often differ in cases that one side broke or fixed."""
    moved, swaps = Counter[str](), Counter[tuple[str, str]]()
    for flip in flips:
        before, after = flip.before, flip.after
        moved.update(path for path, score in after.fields.items() if score != before.fields.get(path))
        old, new = text.stringify(before.answer), text.stringify(after.answer)
        if not after.fields and old != new and max(len(old), len(new)) <= MAX_LENGTH:
            swaps[old, new] += 1
    sentences = [
        tr("{field} changed in {count:,} of them.", field=path, count=count)
        for path, count in moved.most_common(_CONFUSIONS)
    ]
    sentences += [
        tr("{old} became {new} in {count:,} of them.", old=_named(old), new=_named(new), count=count)
        for (old, new), count in swaps.most_common(_CONFUSIONS)
        if count > 1
    ]
    if sentences:
        yield ParagraphBlock(paragraph(sentences))
