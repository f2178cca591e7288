"""The kind that removes an id, which should change the answer."""

from __future__ import annotations

import re

from promptboard.core.i18n import comma_list, tr
from promptboard.core.text.words import HAN, STOPWORDS
from promptboard.datasets.perturbations.editing import EditableText
from promptboard.datasets.perturbations.facts import ids

_NUMBER_LABEL = r"(?:编号|号码|单号|尾号|号|(?i:id))"
_ENGLISH_LABEL = r"(?i:number|no\.|id|code|reference)"
_CLAUSE_START = r"(?:\A|(?<=[，。；！？\n])|(?<=[,.;!?] ))"
_NUMBERED = "(?i:order|invoice|ticket|account|booking)"
_LABEL_BEFORE = re.compile(
    rf"(?:\b(?:{_NUMBERED}|{_ENGLISH_LABEL})(?: is)?|[单号]|号码)[是为:： (（]{{0,3}}\Z"
)
_LABEL_AFTER = re.compile(r" ?(?:这个?|是我的)?.?单| is (?:my|the) ")
_PHONE_BEFORE = re.compile(r"(?:phone|mobile|call|手机|电话)[^\d,，。]{0,12}\Z", re.IGNORECASE)
_AND = r"(?: (?:and|or|not) |[和与或跟及、])"
# In characters, how far from an id its label may start.
_REACH = 24


def removed_id(text: EditableText, instruction: str) -> str:
    """Remove the named id, or else the labelled one, everywhere and with the words that introduce it."""
    if not (name := instruction or _main_id(text.simplified)):
        return text.value
    own = rf"(?<![A-Za-z0-9])#?{re.escape(name)}(?![A-Za-z0-9])"
    if not re.search(own, text.value):
        return text.value
    without = _without_chinese_id if re.search(f"[{HAN}]", text.value) else _without_english_id
    rest = re.sub(r"[,，;；] ?\Z", "。" if text.chinese else ".", without(text.simplified, own).strip())
    if not re.search(r"\w", rest) or re.fullmatch(own, text.value.strip()):
        raise ValueError(tr("nothing is left of the input without its id"))
    # One of a list, a possessive, or either side of "is".
    is_needed = (
        rf"{_AND}{own}|{own}(?:{_AND}#?[A-Z\d]|, #?[A-Z]*\d|['’]s| is (?:my|the|our) |是我的)|不是 ?{own}"
    )
    if re.search(is_needed, text.simplified) or re.search(own, rest):
        raise ValueError(
            tr(
                'no whole sentence is left without "{name}". Write that variant as a row of the group '
                '"perturbed"',
                name=name,
            )
        )
    return text.in_own_script(rest)


def _main_id(text: str) -> str:
    """The first with a label, or else the only one that is no phone number and no name like COVID-19."""
    others = []
    for start, end in ids(text):
        name, before = text[start:end], text[max(start - _REACH, 0) : start]
        if _PHONE_BEFORE.search(before) and not re.search("order|ticket|单", before[-12:]):
            continue
        if _LABEL_BEFORE.search(before) or _LABEL_AFTER.match(text, end) or name.startswith("#"):
            return name
        if sum(map(str.isdigit, name)) > 2:
            others.append(name)
    if len(set(others)) > 1:
        raise ValueError(
            tr(
                'any of {names} could be the id. Name one in the column "removed_id"',
                names=comma_list(list(dict.fromkeys(others))[:5]),
            )
        )
    return others[0] if others else ""


def _without_chinese_id(text: str, own: str) -> str:
    label = rf"{_NUMBER_LABEL} ?(?:[是为:：] ?)?"

    def subject(clause: re.Match[str]) -> str:
        """In 快递单号是A1，到哪了 the next clause is about 快递, and needs it."""
        following = re.split("[，。；！？,;!?]", text[clause.end() : clause.end() + 40])[0]
        owner = re.sub(r"(?<![订运工账保])单$|的$", "", clause["owner"])
        needs_it = following and not re.search("[我你您请帮这那它]|麻烦|谢", following)
        return owner if needs_it and owner != "我" and owner.removeprefix("我的") not in following else ""

    # A clause that only states the id has no verb before the label.
    stated = "(?:编号|号码|尾号|号|(?i:id)|(?<=单)(?=[是为:：]))"
    owner = rf"(?P<owner>(?:我的?)?(?:(?![查看问帮请把给改退])[{HAN}]){{0,3}}?单?)"
    text = re.sub(
        rf"{_CLAUSE_START}{owner}{stated} ?(?:[是为:：] ?)?{own}(?:[，。；,;] ?|\Z)",
        subject,
        text,
    )
    text = re.sub(rf"{_CLAUSE_START}{own}[，。；,; ]+", "", text)
    text = re.sub(rf"[(（](?:[{HAN}]{{0,4}}{label})?{own}[)）]", "", text)
    text = re.sub(rf"(?:(?<=账号)|(?<=卡)号) ?(?:[是为:：] ?)?{own} ?", "", text)
    text = re.sub(rf"(?<=[订运工账保]单){label}{own} ?", "", text)
    text = re.sub(
        rf"{label}{own} ?的(?=[{HAN}])|(?:{_CLAUSE_START}|(?<=[查看问下把])){own} ?的", "这个", text
    )
    # After a bare 是 the id is what the sentence says, so it stays.
    return re.sub(rf"(?:{label}|(?<=单)[是为:：]|[:：]|(?<![是为 ])) ?{own} ?", "", text)


def _is_verb(word: str) -> bool:
    from lemminflect import getAllLemmas

    return "VERB" in getAllLemmas(word)


def _without_english_id(text: str, own: str) -> str:
    def opening(clause: re.Match[str]) -> str:
        return clause["next"].upper() if clause[0][0].isupper() else clause["next"]

    def pronoun(found: re.Match[str]) -> str:
        before = found["before"] or ""
        word, earlier = before.strip(": ").lower(), found.string[max(found.start() - 8, 0) : found.start()]
        if word in ("is", "was") and re.search(r"(?i)(?<!where)(?<!what)(?<!when)(?<![.,?!]) \Z", earlier):
            return found[0]
        is_noun = re.fullmatch(_NUMBERED, word) or re.search(
            r"(?i)\b(?:my|our|the|this|an?|of|for|is) \Z", earlier
        )
        if word and word not in STOPWORDS and (is_noun or ":" in before or not _is_verb(word)):
            return before.rstrip(": ")
        return f"{before}it" if before else "It"

    text = re.sub(
        rf"\b(for|of|about|on|with|is|from|in) "
        rf"(?=(?:order|invoice|ticket|booking) (?:{_ENGLISH_LABEL} )?{own})",
        r"\1 my ",
        text,
    )
    statement = rf"(?i:(?:my |the |our )?(?:[a-z]+ )?{_ENGLISH_LABEL}|(?:my |the )?order)(?: is|:) {own}"
    text = re.sub(rf"{_CLAUSE_START}{statement}(?:,? and |[,.;] |\.?\Z)(?P<next>\w?)", opening, text)
    text = re.sub(
        rf" ?\((?:[A-Za-z.:]+ ){{0,2}}{own}\)|,? (?:with (?:the )?)?{_ENGLISH_LABEL}:? {own}", "", text
    )
    return re.sub(rf"(?P<before>\b[A-Za-z]+:? )?{own}", pronoun, text)
