"""``call_to_action``: the output asks its reader to do something, in the right place."""

from __future__ import annotations

import math
import re
from typing import Any

from promptboard.core.i18n import tr
from promptboard.core.text.words import normal, sentences
from promptboard.datasets.case import Case
from promptboard.evals.metrics.item_lists import (
    Items,
    as_definition_error,
    find_item,
    parse_choice,
    parse_items,
)
from promptboard.evals.metrics.metric import Builtin, Metric, TrialOutput, cell

_POSITIONS = {"start": "开头|开始", "end": "结尾|末尾", "anywhere": "任意|任意位置"}
# An imperative starts a clause, which distinguishes "Order today" from "Your order ships today".
_CALL = re.compile(
    r"(?:^|[,;:—–(]| - )[^\w,;:—–(]{0,8}(?:"
    r"(?:(?:so|and|just|please|simply|now|come|why not|feel free to|(?:don['’]t|do not) hesitate to) ){0,3}"
    r"(?:buy|shop|order|book|reserve|subscribe|register|join|download|install|try|get|grab|claim|start|visit"
    r"|call|contact|email|click|tap|scan|apply|donate|follow|share|discover|explore|reply|upgrade|request"
    r"|schedule|sign up|learn more|read more|find out|check (?:it )?out|reach out|let us know"
    r"|(?:don['’]t|do not) miss)"
    r"(?![\w-]| ?[#:]| (?:is|are|was|were|has|have|will|of|status|number|\S*\d\S* (?:is|was|has|will))\b)"
    r"|(?:立即|立刻|马上|赶快|赶紧|快来|快去|现在就?|即刻|欢迎|请|速来|记得)[^,;不勿别]{0,6}?"
    r"(?:购|买|抢|下单|订|预约|注册|报名|下载|体验|试|领|咨询|联系|拨打|致电|关注|点击|扫码|加入|参[与加]|了解|访问|申请|行动|光临)"
    r"|点击|扫码|扫描|拨打|关注我们|联系我们|了解更多|(?:不要|别|不容)错过)"
)


def call_to_action(position: str = "", *, phrases: Items = ()) -> Metric:
    """1 if there is one at the start, at the end or anywhere. ``phrases`` are added to the built-in ones."""
    with as_definition_error("call_to_action"):
        shared, own = parse_choice(_POSITIONS, position), parse_items(phrases)

    def asks(case: Case) -> str:
        return parse_choice(_POSITIONS, cell(case, "call_to_action")) or shared

    async def score(output: Any, case: Case, outcome: TrialOutput) -> tuple[bool, str]:
        parts = [each for each in sentences(outcome.text) if not re.fullmatch(r"(?:#[^\s#]++#?\s*+)++", each)]
        calls = [
            index
            for index, each in enumerate(parts)
            if _CALL.search(normal(each)) or any(find_item(phrase, each) for phrase in own)
        ]
        if not calls:
            return False, tr("no call to action")
        quarter, wanted = math.ceil(len(parts) / 4), asks(case)
        if wanted == "start" and calls[0] >= quarter:
            return False, tr("not at the start: {sentence}", sentence=parts[calls[0]][:80])
        if wanted == "end" and calls[-1] < len(parts) - quarter:
            return False, tr("not at the end: {sentence}", sentence=parts[calls[0]][:80])
        return True, ""

    settings = {"position": shared, "phrases": own} if shared or own else None
    return Builtin(score, name="call_to_action", asks=asks, columns=("call_to_action",), settings=settings)
