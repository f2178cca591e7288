"""Kind words for a verdict. The model only chooses among the teacher's templates; code fills them in."""

import re
import tomllib
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

import promptboard as pb
from homework.asking import ask
from homework.errors import InputError
from homework.findings import Detail, Kind, Result
from homework.maths.instructions import PROVE
from homework.maths.tasks import read_task
from homework.validator import Verdict

Level = Literal["beginner", "intermediate", "advanced"]

TEMPLATES = Path(__file__).with_name("templates.toml")
MAX_CHOICES = 10
_BLANK = re.compile(r"\{([^{}]*)\}")
_BLANKS = ("number", "step", "quote", "student_name", "topic")
MAX_NAME = 40
NO_NAME = ("my friend", "同学")


@dataclass(frozen=True)
class Student:
    level: Level
    name: str = ""


class Template(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    result: Result
    levels: tuple[Level, ...] = get_args(Level)
    kinds: tuple[Kind | Detail, ...] = ()
    when: str = Field(min_length=1, max_length=120)
    en: str = Field(min_length=1)
    zh: str = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _one_language_is_enough(cls, table: object) -> object:
        if isinstance(table, dict) and (text := table.get("en") or table.get("zh")):
            return {"en": text, "zh": text} | table
        return table

    @field_validator("en", "zh")
    @classmethod
    def _has_known_blanks(cls, text: str) -> str:
        for name in _BLANK.findall(text):
            if name not in _BLANKS:
                raise ValueError(f"{{{name}}} can't be filled in. Use one of {', '.join(_BLANKS)}")
        return text

    def fits(
        self, result: Result, level: Level, kind: Kind | None, has_step: bool, detail: Detail | None = None
    ) -> bool:
        return (
            result == self.result
            and level in self.levels
            and (not self.kinds or kind in self.kinds or detail in self.kinds)
            and (has_step or not {"step", "quote"} & set(_BLANK.findall(self.en + self.zh)))
        )


class Feedback(BaseModel):
    template: str
    en: str
    zh: str


def read_templates(path: Path = TEMPLATES) -> dict[str, Template]:
    """The teacher's templates by name, in the file's order. Every verdict is sure to have one."""
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError("BAD_TEMPLATES", f"{path}: {error.strerror}. Name a file of templates.") from None
    except UnicodeDecodeError:
        raise InputError("BAD_TEMPLATES", f"{path} is not UTF-8. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            "BAD_TEMPLATES",
            f'{path}: {error}. Write each line as name = "text", and a Chinese name as ["名字"].',
        ) from None

    templates = {}
    for name, table in tables.items():
        try:
            templates[name] = Template.model_validate(table)
        except ValidationError as error:
            # A language that is left out is a copy of the other, with the same fault.
            found = [
                e for e in error.errors() if e["type"] == "missing" or not e["loc"] or e["loc"][0] in table
            ]
            faults = "; ".join(f"{(each['loc'] or [name])[0]}: {each['msg']}" for each in found)
            raise InputError("BAD_TEMPLATES", f"{path}, [{name}]: {faults}.") from None

    for result, level in product(get_args(Result), get_args(Level)):
        if not any(each.fits(result, level, None, has_step=False) for each in templates.values()):
            raise InputError(
                "BAD_TEMPLATES",
                f'{path}: no template is sure to fit the result "{result}" at the level "{level}". '
                "Add one with no kinds, no {step} and no {quote}.",
            )
    return templates


def first_that_fits(level: Level, result: Result, step: str, reason: str, choices: dict[int, str]) -> int:
    return next(iter(choices))


def _is_offered(choice: int, choices: dict[int, str]) -> None:
    if choice not in choices:
        raise ValueError(f"answer with one of {list(choices)}")


@pb.prompt(fallback=first_that_fits, check=_is_offered, timeout=8, budget=2700, temperature=0)
def select(level: Level, result: Result, step: str, reason: str, choices: dict[int, str]) -> int:
    """A student's homework has been marked. Choose the teacher's comment that will help this student most.

    # How to choose
    `step` is the student's step that was marked, and `reason` says why. Each of the `choices` says when
    it is meant to be used. Prefer the one that describes this very case to a general one.
    Answer with its number.
    """
    raise NotImplementedError


def topic_of(question: str) -> tuple[str, str]:
    """In English and Chinese, for a question whose topic the teacher hasn't named."""
    task = read_task(question)
    if PROVE.search(question):
        return "proofs", "证明"
    if not task.is_sure or not task.is_computable:
        return "questions like this", "这类题"
    if "factorised" in task.forms:
        return "factorising", "因式分解"
    if task.target:
        return ("algebraic expressions", "代数式") if task.letters else ("calculation", "计算")
    return ("inequalities", "不等式") if task.region else ("equations", "方程")


def advise(
    verdict: Verdict,
    number: str,
    level: Level,
    templates: dict[str, Template],
    *,
    name: str = "",
    topic: tuple[str, str] = ("questions like this", "这类题"),
    with_model: bool = True,
) -> Feedback:
    """The message for a verdict on question ``number``, in both languages. ``name`` is the student's."""
    blanks = {"number": number}
    if verdict.step is not None and verdict.step < len(verdict.steps):
        blanks |= {"step": str(verdict.step + 1), "quote": _short(verdict.steps[verdict.step])}
    fitting = [
        key
        for key, each in templates.items()
        if each.fits(verdict.result, level, verdict.kind, has_step="step" in blanks, detail=verdict.detail)
    ][:MAX_CHOICES]

    choice = 1
    if len(fitting) > 1 and with_model:
        choice = ask(
            select,
            first_that_fits,
            level=level,
            result=verdict.result,
            step=blanks.get("quote", ""),
            reason=_short(verdict.reason),
            choices={place: templates[key].when for place, key in enumerate(fitting, 1)},
        )
    template = templates[fitting[choice - 1]]

    def fill(text: str) -> str:
        language = int(bool(re.search("[\u4e00-\u9fff]", text)))
        values = blanks | {
            "student_name": _short(name.strip(), MAX_NAME) or NO_NAME[language],
            "topic": topic[language],
        }
        # One pass, so that braces in the student's own words stay as they were typed.
        return _BLANK.sub(lambda blank: values[blank[1]], text)

    return Feedback(template=fitting[choice - 1], en=fill(template.en), zh=fill(template.zh))


def _short(text: str, limit: int = 160) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
