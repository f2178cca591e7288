"""What a report is made of. Blocks hold plain text and no markup, so a renderer escapes all of it.

Only people read them, so a message is translated as it is put into one.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from promptboard.core.i18n import marked, translate
from promptboard.reports.text import compact

# "done" is a verdict that neither passes nor fails.
Tone = Literal["", "pass", "fail", "inconclusive", "done", "warning", "accent", "muted"]
MAX_CELL_TEXT = 2000
# The outcomes of a trial, worst first, each with its label.
OUTCOMES = {
    "wrong": marked("wrong"),
    "partial": marked("partly right"),
    "error": marked("error"),
    "unscored": marked("unscored"),
    "skipped": marked("not run"),
    "perfect": marked("right"),
}


@dataclass(frozen=True)
class Detail:
    """How much a format has room for. A view counts what it leaves out.

    Only a ``page`` gets explanations, ``ChartsBlock``, ``PlotBlock`` and ``TrialsBlock``.
    """

    page: bool = False
    width: int = 80
    characters: int = 120
    cases: int = 5
    flips: int = 3
    errors: int = 3
    slices: int = 10
    labels: int = 8
    changes: int = 12
    diff_lines: int = 16
    trials: int = 0


@dataclass(frozen=True)
class Bar:
    """An estimate and its interval on an axis from ``start`` to ``end``, with a line at each mark."""

    value: float | None
    low: float
    high: float
    marks: Sequence[float] = ()
    start: float = 0
    end: float = 1


@dataclass(frozen=True)
class Cell:
    """One printable line, with a ``note`` after it. ``quoted`` marks text that a user or a model wrote.

    ``bar`` repeats the figures as a picture, and ``heat`` as a shade from 0 to 1. A renderer may ignore both.
    """

    text: str
    tone: Tone = ""
    note: str = ""
    strong: bool = False
    quoted: bool = False
    bar: Bar | None = None
    heat: float = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", self.text and compact(translate(self.text), MAX_CELL_TEXT))
        object.__setattr__(self, "note", self.note and compact(translate(self.note), MAX_CELL_TEXT))


Inline = str | Cell
TableRow = Sequence[Inline]


def as_cell(value: Inline) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)


def quote(value: Any, limit: int = 120, tone: Tone = "", note: str = "", strong: bool = False) -> Cell:
    """A user's or a model's value."""
    return Cell(compact(translate(value), limit), tone, note, strong, quoted=True)


@dataclass(frozen=True)
class TitleBlock:
    """The first block of every report. ``name`` is the prompt's, and ``subject`` is for a message."""

    command: str
    name: str = ""
    caption: str = ""
    details: Sequence[str] = ()
    subject: str = ""
    seconds: float = 0


@dataclass(frozen=True)
class VerdictBlock:
    """``parts`` decide it, such as gates. Each is a test case in CI, shown with its ``evidence`` if any.

    The ``reason`` of a part that passed may be empty.
    """

    tone: Tone
    word: str
    reason: str
    name: str = "verdict"
    parts: Sequence[VerdictBlock] = ()
    evidence: Sequence[Block] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "reason", translate(self.reason))


@dataclass(frozen=True)
class NoticeBlock:
    """A warning. It belongs next to the verdict, so it is never inside a group."""

    label: str
    text: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", translate(self.text))


@dataclass(frozen=True)
class ParagraphBlock:
    text: Inline


@dataclass(frozen=True)
class TableBlock:
    """Without a ``header`` it lists facts: each row is a label and its values.

    ``footer`` counts the rows that were left out. A renderer may ignore ``layout``: "cards" are headline
    figures, "cases" have long texts, and each row of "folded" opens to its block in ``folded``.
    "side_by_side" are cases with many answers, "heat" is a heat map, and on a narrow screen each row of
    "records" may stand by itself. A page gives a ``searchable`` table a search box.
    """

    rows: Sequence[TableRow]
    header: TableRow = ()
    footer: str = ""
    layout: Literal["table", "cards", "cases", "folded", "side_by_side", "heat", "records"] = "table"
    folded: Sequence[Block] = ()
    searchable: bool = False


@dataclass(frozen=True)
class DiffBlock:
    """Each line is printable, and starts with "+", "-" or a space."""

    lines: Sequence[str]
    title: Inline = ""


@dataclass(frozen=True)
class CodeBlock:
    """Text whose line breaks and spaces matter."""

    text: str
    title: Inline = ""


@dataclass(frozen=True)
class GroupBlock:
    """Blocks under a heading. An ``appendix`` is placed far from the verdict."""

    title: Inline
    blocks: Sequence[Block]
    appendix: bool = False


@dataclass(frozen=True)
class ChartsBlock:
    """A radar of scores from 0 (worst) to 1, and a heat map of correlations. Either may be empty."""

    radar: Mapping[str, float]
    correlations: Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class PlotPoint:
    """``y`` is a score, and ``low`` to ``high`` its interval."""

    number: int
    label: str
    x: float
    y: float
    low: float
    high: float
    tone: Tone


@dataclass(frozen=True)
class PlotBlock:
    """Its x axis runs from 0 to ``end``, and has the ``ticks`` at equal steps."""

    points: Sequence[PlotPoint]
    end: float
    ticks: Sequence[str]
    x_title: str
    y_title: str


@dataclass(frozen=True, slots=True)
class TurnEntry:
    """What the user said, what the target did, and its answer. ``remarks`` hold its scores."""

    said: str
    steps: Sequence[str]
    answer: str
    remarks: str
    is_first_failure: bool


@dataclass(frozen=True, slots=True)
class TrialEntry:
    """One line in a list of trials, which opens to ``fields``: pairs of a label and a text."""

    outcome: str
    id: str
    tags: Sequence[str]
    input: str
    expected: str
    got: str
    error: str
    fields: Sequence[tuple[str, str]]
    turns: Sequence[TurnEntry] = ()


@dataclass(frozen=True)
class TrialsBlock:
    """Trials to search and filter. ``counts`` are by outcome, and include the trials that aren't listed."""

    entries: Sequence[TrialEntry]
    counts: Mapping[str, int] | None = None
    tags: Sequence[str] = ()
    notices: Sequence[NoticeBlock] = ()


Block = (
    TitleBlock
    | VerdictBlock
    | NoticeBlock
    | ParagraphBlock
    | TableBlock
    | DiffBlock
    | CodeBlock
    | GroupBlock
    | ChartsBlock
    | PlotBlock
    | TrialsBlock
)


def muted(text: str) -> ParagraphBlock:
    return ParagraphBlock(Cell(text, "muted"))


def split(blocks: Iterable[Block]) -> tuple[TitleBlock, list[VerdictBlock], list[Block]]:
    """The title, the verdicts and the rest, since each format puts the first two in its own place."""
    title, *rest = blocks
    assert isinstance(title, TitleBlock)
    verdicts = [each for each in rest if isinstance(each, VerdictBlock)]
    return title, verdicts, [each for each in rest if not isinstance(each, VerdictBlock)]
