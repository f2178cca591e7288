"""``call_to_action``: the output asks its reader to do something, in the right place."""

from __future__ import annotations

import math
import re
from typing import Any

from promptboard.core.i18n import marked, tr
from promptboard.core.text.scripts import folded
from promptboard.core.text.segments import segments
from promptboard.core.text.words import clauses, sentences
from promptboard.datasets.case import Case
from promptboard.evals.metrics.item_lists import (
    Items,
    as_definition_error,
    find_item,
    parse_choice,
    parse_items,
)
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput, cell
from promptboard.evals.metrics.questions import CALLS
from promptboard.evals.metrics.rulings import says_yes

_POSITIONS = {"start": "开头|开始", "end": "结尾|末尾|文末", "anywhere": "任意|任意位置"}
_MISPLACED = {"start": marked("not at the start: {sentence}"), "end": marked("not at the end: {sentence}")}
# An imperative starts a clause, which distinguishes "Order today" from "Your order ships today".
_ENGLISH = re.compile(
    r"(?:^|[,;:—–(]| - )[^\w,;:—–(]{0,8}(?:"
    r"(?:(?:so|and|just|please|simply|now|come|why not|feel free to|(?:don['’]t|do not) hesitate to) ){0,3}"
    r"(?:buy|shop|order|book|reserve|subscribe|register|join|download|install|try|get|grab|claim|start|visit"
    r"|call|contact|email|click|tap|scan|apply|donate|follow|share|discover|explore|reply|upgrade|request"
    r"|schedule|sign up|learn more|read more|find out|check (?:it )?out|reach out|let us know"
    r"|(?:don['’]t|do not) miss)"
    r"(?![\w-]| ?[#:]| (?:is|are|was|were|has|have|will|of|status|number|\S*\d\S* (?:is|was|has|will))\b)"
    r")"
)
_URGING = "立即|立刻|马上|赶快|赶紧|快来|快去|现在就?|即刻|欢迎|请(?!问)|诚邀|速来|记得"
_ACTION = (
    "购买?|买|抢|下单|订|预约|注册|报名|下载|体验|试|领|咨询|联系|拨打|致电|关注|点击|扫码|加入|参[与加]|了解"
    "|访问|申请|行动|光临"
)
_URGED = re.compile(rf"(?:{_URGING})[^不勿别]{{0,6}}?(?:{_ACTION})")
_BARE = re.compile(r"\W{0,8}(?:点击|扫码|扫描|拨打|关注我们|联系我们|了解更多|(?:不要|别|不容)错过)")
# A clause with a subject or a past aspect before its verb reports an action, and doesn't ask for one.
_REPORTING = re.compile(r"[我他她]们?|会|将会?|已经?|曾|正在|都|客服|用户|顾客")
_DENIED = re.compile(r"(?:不[要用必能会]|没有?|无需|[勿别未])$")

# After the verb, these make it a noun, a report or an impossibility.
_NOT_ASKED = re.compile(r"[率量数了过]|[次人]数|不[到了]|的人")


def call_to_action(position: str = "", *, phrases: Items = ()) -> Metric:
    """1 if there is one at the start, at the end or anywhere. ``phrases`` are added to the built-in ones."""
    with as_definition_error("call_to_action"):
        shared, own = parse_choice(_POSITIONS, position), parse_items(phrases)

    def asks(case: Case) -> str:
        return parse_choice(_POSITIONS, cell(case, "call_to_action")) or shared

    def has_own_phrase(text: str) -> bool:
        return any(find_item(phrase, text) for phrase in own)

    async def score(output: Any, case: Case, outcome: TrialOutput) -> tuple[bool, str]:
        parts, wanted = _parts(outcome.text), asks(case)
        if not (calls := [each for each in parts if _is_call(each) or has_own_phrase(each)]):
            return False, tr("no call to action")
        if set(calls) & set(_in_place(parts, wanted)):
            return True, ""
        return False, tr(_MISPLACED[wanted], sentence=calls[0][:80])

    async def score_by_meaning(output: Any, case: Case, outcome: TrialOutput) -> tuple[bool, str]:
        text = " ".join(_in_place(_parts(outcome.text), asks(case)))
        if not text:
            return False, tr("no call to action")
        if has_own_phrase(text):
            return True, tr("a call to action (rules: one of your phrases)")
        if await says_yes(CALLS, text):
            return True, tr("a call to action (judge) in: {text}", text=text[:80])
        return False, tr("no call to action (judge) in: {text}", text=text[:80])

    settings = {"position": shared, "phrases": own} if shared or own else None
    return Builtin(
        score,
        name="call_to_action",
        asks=asks,
        columns=("call_to_action",),
        settings=settings,
        by_meaning=score_by_meaning,
    )


def _parts(text: str) -> list[str]:
    """Its sentences, without lines of hashtags. Of copy that is one long sentence, its clauses."""
    found = [each for each in sentences(text) if not re.fullmatch(r"(?:#[^\s#]++#?\s*+)++", each)]
    return clauses(found[0]) if len(found) == 1 and len(clauses(found[0])) >= 4 else found


def _in_place(parts: list[str], position: str) -> list[str]:
    quarter = math.ceil(len(parts) / 4)
    return {"start": parts[:quarter], "end": parts[len(parts) - quarter :]}.get(position, parts)


def _is_call(sentence: str) -> bool:
    sentence = folded(sentence)
    return bool(_ENGLISH.search(sentence)) or any(map(_is_chinese_call, re.split(r"[,;:—–(!~\s]", sentence)))


def _is_chinese_call(clause: str) -> bool:
    """An action that is urged, or that opens the clause, and isn't part of a noun such as 点击率 or 订单."""
    for found in filter(None, [_BARE.match(clause), _URGED.search(clause)]):
        start, end = found.span()
        words = segments(clause[: end + 4])
        is_noun = any(each.start < end < each.end and each.tag.startswith("n") for each in words)
        is_cut = all(each.start != start for each in words)
        # "We invite you" has a subject, and still asks.
        is_reported = "诚邀" not in found[0] and any(
            _REPORTING.fullmatch(each.text) for each in words if each.end <= start
        )
        is_denied = _DENIED.search(clause, 0, start) or _NOT_ASKED.match(clause, end)
        if not (is_noun or is_cut or is_reported or is_denied):
            return True
    return False
