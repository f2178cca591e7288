"""Compares a geometry proof with the teacher's, fact by fact, in whatever words it is written."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import product

from homework.findings import Finding
from homework.maths.instructions import PROVE

AIM = re.compile(r"\b(?:prove|to show|will show|must show)\b|求证|要证|需证", re.I)
SPELLINGS = {
    r"(?i:\btriangles?\s*)(?=[A-Z]{3})|三角形(?=[A-Z]{3})|[Δ∆▲]": "△",
    r"(?i:\bangles?\s*)(?=[A-Z]{1,3}\b)|角(?=[A-Z])|<(?=[A-Z]{3})": "∠",
    r"[≌≡]|~=|=~|(?:is )?congruent (?:to|with)|全等于": "≅",
    r"\bequals\b|\bis equal to\b|(?<!不)等于": "=",
    r"//|(?:is )?parallel to|平行于": "∥",
    r"(?:is )?perpendicular to|垂直于": "⊥",
    r"(△[A-Z]{3}) ?(?:and|和|与) ?△?([A-Z]{3}) ?(?:are congruent|全等)": r"\1≅△\2",
    r"(?<![A-Z=])(?<!= )([A-Z]{2}) ?(?:(?:is )?(?:a |the )?(?:common|shared)|[是为]?公共边)": r"\1=\1 common",
    r"(?:common side|shared side|share(?: the)?(?: side)?|公共边) ?([A-Z]{2})(?! ?=)": r"\1=\1 common",
}
THING = r"[△∠]?[A-Z]{1,3}(?![A-Za-z])|∠\d|\d{1,3}°"
FACT = re.compile(rf"(?<![A-Za-z\d])({THING}) ?([=≅∽∥⊥]) ?(?=({THING}))")
CRITERIA = {
    "SSS": "边边边|side.side.side",
    "SAS": "边角边|side.angle.side|two sides and (?:the|their) included angle|两边及其?夹角",
    "ASA": "角边角|angle.side.angle|两角及其?夹边",
    "AAS": "角角边|angle.angle.side",
    "HL": "RHS|斜边.?直角边|hypotenuse.leg",
    "SSA": "边边角|side.side.angle",
    "AAA": "角角角|angle.angle.angle",
}
REASONS = {
    "given": "given|已知",
    "bisector": "bisect|平分",
    "common side": "common|shared|reflexive|公共",
    "midpoint": "midpoint|median|中点|中线",
    "vertical angles": "vertical|对顶角",
    "alternate angles": "alternate|内错角",
    "base angles": "base angles|等边对等角|三线合一",
    "corresponding parts": "corresponding|cpct|对应",
}
IN_WORDS = re.compile(r"equal|same|share|common|half|相等|公共|一样", re.I)
RELATES = re.compile(rf"{IN_WORDS.pattern}|congruent|match|bisect|全等|平分|[=≅∽∥⊥]", re.I)
SUM = re.compile(r"(?<![A-Za-z])[A-Z]{1,3} ?[-+*/×÷−<>] ?(?:[\d∠]|[A-Z]{2}\b(?! [a-z]))")
LOOSELY = re.compile(r"\b(?:match|both|same)\b|一样", re.I)
PARTS = re.compile(r"\b(?:side|angle)|边|(?<!三)角", re.I)
DENIAL = re.compile(r"\bnot\b|n't|≠|不(?:等|全等|相等|成立|是)", re.I)

Fact = tuple[str, frozenset[str]]


@dataclass(frozen=True)
class Statement:
    text: str
    facts: list[Fact]
    criteria: set[str]
    reasons: set[str]


def read(step: str) -> Statement:
    text = " ".join(unicodedata.normalize("NFKC", step).split())
    for pattern, replacement in SPELLINGS.items():
        text = re.sub(pattern, replacement, text)
    facts = [_fact(*match) for match in FACT.findall(text) if len(match[0]) > 1 and len(match[2]) > 1]
    dotted = {name: r"(?<![a-z△∠])" + r"\.?".join(name) + "(?![a-z])" for name in CRITERIA}
    criteria = {name for name, words in CRITERIA.items() if re.search(f"{dotted[name]}|{words}", text, re.I)}
    reasons = {name for name, words in REASONS.items() if re.search(words, text, re.I)}
    return Statement(text, facts, criteria, reasons)


def _fact(left: str, relation: str, right: str) -> Fact:
    """The same fact for AB = CD and DC = BA, and for △ABC ≅ △DEF and △EFD ≅ △BCA."""
    a, b = left.lstrip("△"), right.lstrip("△")
    if relation in "≅∽" and len(a) == len(b) == 3 and a.isalpha() and b.isalpha():
        orders = ["".join(p + q for p, q in sorted(zip(x, y, strict=True))) for x, y in ((a, b), (b, a))]
        return relation, frozenset([min(orders)])
    return relation.replace("≅", "="), frozenset(map(_thing, (left, right)))


def _thing(name: str) -> str:
    if name.startswith("∠"):
        return "∠" + min(name[1:], name[:0:-1])
    return min(name, name[::-1]) if name.isalpha() else name


def _criterion(congruence: Fact, facts: set[Fact]) -> str | None:
    """The test that three facts about the two triangles amount to."""
    (pairs,) = congruence[1]
    one, two = pairs[::2] * 2, pairs[1::2] * 2
    sides = {i for i in range(3) if _fact(one[i + 1 : i + 3], "=", two[i + 1 : i + 3]) in facts}
    angles = {
        (i + 1) % 3
        for i in range(3)
        for a, b in product(
            ("∠" + one[i : i + 3], "∠" + one[i + 1]), ("∠" + two[i : i + 3], "∠" + two[i + 1])
        )
        if _fact(a, "=", b) in facts
    }
    # Side i lies opposite angle i.
    tests = {(3, 0): ("SSS", "SSS"), (2, 1): ("SAS", "SSA"), (1, 2): ("ASA", "AAS")}
    return (
        tests[len(sides), len(angles)][bool(sides & angles)] if (len(sides), len(angles)) in tests else None
    )


def _corresponding(congruence: Fact) -> set[Fact]:
    (pairs,) = congruence[1]
    one, two = pairs[::2] * 2, pairs[1::2] * 2
    names = [[t[i : i + 2], "∠" + t[i : i + 3], "∠" + t[i]] for i in range(3) for t in (one, two)]
    return {
        _fact(a, "=", b)
        for ours, theirs in zip(names[::2], names[1::2], strict=True)
        for a, b in zip(ours, theirs, strict=True)
    }


def _needs_no_teacher(proof: list[Statement], given: set[Fact]) -> list[Fact]:
    """Its facts, if each is given, is a shared side or angle, is a congruence, or follows from one."""
    known: list[Fact] = []
    for fact in (fact for statement in proof for fact in statement.facts):
        follows = any(fact in _corresponding(each) for each in known if each[0] == "≅")
        is_shared = fact[0] == "=" and len(fact[1]) == 1
        if not (
            fact in given
            or is_shared
            or follows
            or (fact[0] == "≅" and _criterion(fact, set(known)) not in (None, "SSA"))
        ):
            return []
        known.append(fact)
    return known


def keeps_meaning(step: str, restated: str) -> bool:
    """Nothing that was legible is dropped, and a fact comes only from words that relate two things."""
    old, new = read(step), read(restated)
    kept = set(old.facts) <= set(new.facts) and old.criteria <= new.criteria and old.reasons <= new.reasons
    return (
        kept
        and not (new.facts and DENIAL.search(old.text) and not DENIAL.search(new.text))
        and bool(RELATES.search(old.text) or not new.facts)
    )


def check_proof(question: str, steps: list[str], reference: list[str]) -> Finding:
    opening = list(PROVE.finditer(question))[-1].start()
    asked, goals = read(question[:opening]), read(question[opening:]).facts
    proof = [read("" if AIM.search(step) else step) for step in steps]
    key = [read(step) for step in reference]
    own = _needs_no_teacher(proof, set(asked.facts))
    needed = own if goals and goals[0] in own else [fact for statement in key for fact in statement.facts]
    if len(goals) != 1 or goals[0] not in needed or SUM.search(question[opening:]):
        return Finding("other route" if reference else "no reference")
    (goal,) = goals
    allowed = set(needed) | set(asked.facts)
    stated = [fact for statement in proof for fact in statement.facts]
    if any(DENIAL.search(statement.text) for statement in proof):
        return Finding("no answer")
    if not stated:
        return Finding("unread")
    in_words = any(IN_WORDS.search(s.text) and not s.facts for s in proof)
    familiar = set(stated) <= allowed and not in_words and not any(SUM.search(s.text) for s in proof)
    # What looks left out may be said in words that weren't read, such as "AD bisects ∠BAC".
    implied = any((s.text and not s.facts) or LOOSELY.search(s.text) for s in proof)

    known: set[Fact] = set()
    for step, statement in enumerate(proof):
        for fact in statement.facts:
            if fact[0] == "≅" and fact not in known:
                cited = statement.criteria or set().union(
                    *(s.criteria for s in proof[max(step - 1, 0) : step + 2])
                )
                fitting = _criterion(fact, known)
                if goal in known and fitting and familiar:
                    return Finding("circular", next(i for i, s in enumerate(proof) if goal in s.facts))
                if cited & {"SSA", "AAA"} or (
                    fitting and cited and fitting not in cited | {"SSA"} and familiar
                ):
                    return Finding("criterion", step)
                before = set(needed[: needed.index(fact)]) if fact in needed else set()
                if familiar and before - set(stated) and not fitting and not implied:
                    return Finding("premise", step)
                if not cited and PARTS.search(statement.text):
                    familiar = False
                if familiar and not cited and (needed is own or any(s.criteria for s in key)):
                    return Finding("no criterion", step)
                if (
                    not before <= known
                    or not cited
                    or not cited <= {fitting}.union(*(s.criteria for s in key))
                ):
                    familiar = False
            known.add(fact)
    if goal not in known:
        return Finding("unfinished", len(steps) - 1) if familiar and proof[-1].facts else Finding("unread")
    if set(stated) == {goal} and len(steps) == 1 and not proof[0].reasons and not implied and len(needed) > 1:
        return Finding("no working", len(steps) - 1)
    in_order = stated[-1] == goal and set(needed) <= known
    return Finding("proved" if familiar and in_order and _reasons_agree(proof, key, asked) else "other route")


def _reasons_agree(proof: list[Statement], key: list[Statement], asked: Statement) -> bool:
    """No fact is put down to a reason other than the teacher's."""
    for statement in proof:
        theirs = set().union(*(s.reasons for s in key if set(s.facts) & set(statement.facts)))
        if set(statement.facts) & set(asked.facts) or statement.reasons & asked.reasons:
            theirs.add("given")
        if not key:  # what isn't given is shared, or follows from a congruence
            theirs |= {
                "common side" if len(things) == 1 and sign == "=" else "corresponding parts"
                for sign, things in statement.facts
                if (sign, things) not in asked.facts
            }
        if statement.facts and not statement.reasons <= theirs:
            return False
    return True
