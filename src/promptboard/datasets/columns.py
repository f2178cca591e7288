"""Decide which column each Chinese title is read as."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from promptboard.core.i18n import comma_list, tr
from promptboard.core.jsondata import as_text
from promptboard.core.text.scripts import folded
from promptboard.datasets.readers import Table, column_key
from promptboard.datasets.titles import expected_field, readings, spellings
from promptboard.errors import CasesError
from promptboard.prompts.contracts.schema import choices, options, takes_any_text
from promptboard.prompts.contracts.spelling import fold_text, read_bool
from promptboard.runtime.target import Target

_METADATA = ("id", "tags", "group")
_UNSCORED = (*_METADATA, "input", "history", "perturbation")
_OF_OTHER_FILES = ("output", "label", "text", "word", "synonyms")
# The parameters that hold what a column of source text does.
_SOURCE_PARAMETER = re.compile(r"(?:\w+_)?(?:context|source|doc|document|passage|knowledge|material)s?")
_QUESTION_PARAMETER = re.compile(r"(?:\w+_)?(?:input|question|query|message|msg|request|utterance)")
# With no column of expected values, one of these may hold a classifier's labels.
_CLASS_TITLE = re.compile("(?:问题|意图|情感)?(?:类别|分类|类型)|意图|类目")
_MAY_BE_ANSWERS = ("tags", "sentiment", "reference")
_LONGEST_ORIGIN = 10


@dataclass(frozen=True)
class MetricsInUse:
    """What the user's own metrics read: ``names`` as parameters, and ``source`` is their code.

    One that takes the case or ``**columns`` ``reads_any``. ``chosen`` says that any metric was asked for.
    """

    names: Collection[str] = ()
    source: str = ""
    reads_any: bool = False
    chosen: bool = False
    # The suite names a judge, or gates what one rules on.
    has_judge: bool = False

    def reads(self, title: str) -> bool:
        key = column_key(title)
        return key in self.names or self.quotes(key)

    def quotes(self, key: str) -> bool:
        return any(f"{quote}{key}{quote}" in self.source for quote in "'\"")


@dataclass
class TitleReader:
    """``named`` holds the columns that a parameter, an English title or a flag has named, by their keys.

    With ``is_labelled``, the file holds outputs and their labels, and not cases.
    """

    file: str
    table: Table
    target: Target
    named: Mapping[str, str]
    metrics: MetricsInUse
    is_labelled: bool = False
    # The title that is read for each key.
    read: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._parameters = {column_key(name): name for name in self.target.inputs.names}
        self._free = [
            title
            for key, title in self.named.items()
            if key == column_key(title)
            and key not in self._parameters
            and spellings(title)
            and not self.metrics.reads(title)
        ]

    def run(self) -> None:
        if not self._free:
            return
        self._read_parameters()
        by_role: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for title in self._free:
            for role, doubt in self._roles_of(title):
                by_role[role].append((doubt, title))
        if self.is_labelled:
            for role in ("output", "label"):
                self._choose(role, by_role.pop(role, []))
        else:
            self._read_inputs(by_role)
        for role in sorted(by_role, key=lambda each: each not in _METADATA):
            if role not in _OF_OTHER_FILES:
                self._choose(role, by_role[role])
        if not self.is_labelled:
            self._read_labels_as_answers()
            self._leave_what_only_looks_alike()
        if self.read:
            self.notes.insert(0, self._summary())

    @property
    def reads_inputs(self) -> bool:
        """Whether the file can't be used without its Chinese titles."""
        return not self._parameters.keys().isdisjoint(self.read)

    def _has(self, key: str) -> bool:
        return key in self.named or key in self.read

    def _cells(self, title: str) -> list[str]:
        cells = (row.values.get(title) for row in self.table.rows)
        return [text for each in cells if each is not None and (text := as_text(each).strip())]

    def _roles_of(self, title: str) -> Iterator[tuple[str, int]]:
        root = self.target.output.schema if self.target.output else {}
        fields = {folded(name): name for each in options(root, root) for name in each.get("properties", ())}
        found = readings(title)
        named = next((fields[each] for each in expected_field(title) if each in fields), None)
        if named and not any(each.role == "input" for each in found):
            yield f"expected.{column_key(named)}", 2
            return
        for role, doubt in found:
            if role.startswith("expected."):
                path = role.partition(".")[2]
                role = f"expected.{column_key(fields.get(path, path))}"
            yield role, doubt

    def _read_parameters(self) -> None:
        """A parameter's name with a note, in traditional characters or beside its translation."""
        for key in self._parameters:
            names = {key, folded(key)}
            self._choose(key, [(0, title) for title in self._free if names.intersection(spellings(title))])

    def _read_inputs(self, by_role: dict[str, list[tuple[int, str]]]) -> None:
        inputs = self.target.inputs
        if (chat := column_key(inputs.chat)) and "history" not in self.named:
            self._choose(chat, by_role.pop("history", []))
        by_role.pop("history", None)
        asked = by_role.pop("input", [])
        for key in self._parameters:
            role = next((each.role for each in readings(key)), key)
            role = "source" if _SOURCE_PARAMETER.fullmatch(key) else role
            if role in by_role and role not in ("expected", *_OF_OTHER_FILES) and not self._has(key):
                self._choose(key, by_role.pop(role))
        texts = [
            key
            for key, name in self._parameters.items()
            if not self._has(key)
            and name not in inputs.takes_images
            and takes_any_text(options(inputs.schema["properties"][name], inputs.schema))
        ]
        questions = [
            key
            for key in texts
            if _QUESTION_PARAMETER.fullmatch(key) or any(each.role == "input" for each in readings(key))
        ]
        required = [key for key in texts if self._parameters[key] in inputs.required]
        has_input = any(map(self._has, self._parameters.keys() - {chat}))
        takers = [key for key in questions if key in required] or required
        # A prompt file's `input` is optional if the file has variables.
        takers = takers or [key for key in questions if key == "input" or not has_input]
        if len(takers := takers or ([] if has_input else texts)) == 1:
            # A prompt that works on a text, such as one that summarises, takes the source as its input.
            self._choose(takers[0], asked or (by_role.pop("source", []) if takers[0] in required else []))

    def _choose(self, key: str, candidates: list[tuple[int, str]]) -> None:
        candidates = [each for each in candidates if each[1] in self._free]
        if not candidates or self._has(key):
            return
        best = [title for doubt, title in candidates if doubt == min(candidates)[0]]
        is_vague = min(candidates)[0] > 1
        if (
            key == "expected"
            and is_vague
            and any(e.startswith("expected.") for e in (*self.named, *self.read))
        ):
            return
        if len(best) > 1 and key not in _METADATA:
            problem = tr(
                '{file}: "{first}" and "{second}" could both be the column "{key}". '
                'Rename one, or choose with --column "{key}={first}".',
                file=self.file,
                first=best[0],
                second=best[1],
                key=self._parameters.get(key, key),
            )
            if self.reads_inputs or (key in self._parameters and not self._is_optional(key)):
                raise CasesError(problem)
            self.notes.append(problem)
            return
        self._take(key, best[0])
        for _, other in candidates:
            if other != best[0]:
                note = tr(
                    '{file}: "{title}" is read as {key}, so "{other}" is not. '
                    'To use it instead, pass --column "{key}={other}".',
                    file=self.file,
                    title=best[0],
                    key=self._parameters.get(key, key),
                    other=other,
                )
                self.notes.append(note)

    def _is_optional(self, key: str) -> bool:
        return not self.is_labelled and self._parameters[key] not in self.target.inputs.required

    def _take(self, key: str, title: str) -> None:
        self.read = {each: own for each, own in self.read.items() if own != title} | {key: title}
        self._free = [each for each in self._free if each != title]

    def _read_labels_as_answers(self) -> None:
        """标签 is tags, 情感 a tone and 参考答案 prose, unless they hold what the prompt answers with."""
        keys = [key for key in (*self.named, *self.read) if key not in self._parameters]
        if any(key.partition(".")[0] == "expected" for key in keys):
            return
        titles = [title for title in self._free if any(map(_CLASS_TITLE.fullmatch, spellings(title)))]
        titles += [
            self.read[key] for key in _MAY_BE_ANSWERS if key in self.read and key not in self._parameters
        ]
        found = [title for title in titles if self._holds_answers(title)]
        if not found and not self.metrics.chosen and not self._has_other_measure(""):
            found = [title for title in titles if self._cells(title)]
        if len(found) == 1:
            self._take("expected", found[0])
        elif found:
            self._choose_between(found)

    def _choose_between(self, titles: list[str]) -> None:
        problem = tr(
            '{file}: "{first}" and "{second}" could both hold the expected output. '
            'Choose with --column "expected={first}".',
            file=self.file,
            first=titles[0],
            second=titles[1],
        )
        if self.reads_inputs:
            raise CasesError(problem)
        self.notes.append(problem)

    def _holds_answers(self, title: str) -> bool:
        """Whether most of its values are among the output's choices, or are labels that the prompt lists."""
        cells = {fold_text(each) for each in self._cells(title)}
        root = self.target.output.schema if self.target.output else {}
        members = options(root, root)
        if allowed := {fold_text(as_text(each)) for member in members for each in choices(member) or ()}:
            return 2 * len(cells & allowed) > len(cells)
        if any(each.get("type") == "boolean" for each in members):
            return 2 * sum(read_bool(each) is not None for each in cells) > len(cells)
        # A prompt that writes prose may name its cases' topics and tones too, and has other measures.
        if not self.target.prompt or self.metrics.chosen or self._has_other_measure(title):
            return False
        if "语气" in folded(title):
            return False
        text = "\n".join(each.text for each in self.target.spec.sections).casefold()
        return len(cells) > 1 and all(each in text for each in cells)

    def _has_other_measure(self, title: str) -> bool:
        columns = {**self.named, **self.read}.items()
        keys = (key for key, own in columns if own != title and key not in self._parameters)
        return any(key.isascii() and key not in _UNSCORED for key in keys)

    def _leave_what_only_looks_alike(self) -> None:
        source, number = self.read.get("source", ""), self.read.get("id", "")
        if "来源" in spellings(source) and "source" not in self._parameters and self._holds_origins(source):
            del self.read["source"]
            note = tr(
                '{file}: "{title}" seems to say where each case came from, so it is not read as the source '
                'text. If it is that, pass --column "source={title}".',
                file=self.file,
                title=source,
            )
            self.notes.append(note)
        # Rows that share an id are one case, but a count may start again in each part of a sheet.
        cells = self._cells(number) if "序号" in spellings(number) and not self._has("group") else []
        if len(set(cells)) < len(cells):
            del self.read["id"]
            note = tr(
                '{file}: "{title}" repeats, so it is not read as the id. If rows with one number are '
                'variants of one case, pass --column "id={title}".',
                file=self.file,
                title=number,
            )
            self.notes.append(note)

    def _holds_origins(self, title: str) -> bool:
        """Short names such as 线上日志, beside exact answers, to which a source text would add nothing."""
        has_answers = any(key.partition(".")[0] == "expected" for key in (*self.named, *self.read))
        return has_answers and all(len(each) <= _LONGEST_ORIGIN for each in self._cells(title))

    def _summary(self) -> str:
        keys = {title: self._parameters.get(key, key) for key, title in self.read.items()}
        pairs = [
            tr('"{title}" as {key}', title=" ".join(title.split()), key=keys[title])
            for title in self.table.columns
            if title in keys
        ]
        return tr(
            "{file}: read {pairs}. To change one, pass --column NAME=TITLE.",
            file=self.file,
            pairs=comma_list(pairs),
        )
