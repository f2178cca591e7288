"""What a prompt forbids, where its grammar says exactly what to look for in a reply.

A ban is read only if all of it is understood: who must not do it, the verb, and each object.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from promptboard.core.text.negation import negations
from promptboard.core.text.regexes import lazy
from promptboard.core.text.segments import segments
from promptboard.core.text.words import HAN
from promptboard.evals.diagnosis.breaches import KINDS, Ban
from promptboard.evals.diagnosis.instructions import (
    GENERAL_TITLE,
    PART,
    QUOTATION,
    QUOTED,
    REPLY,
    Instruction,
    blanked,
    is_about_reply,
)

# A verb must follow the first kind, and a noun may follow the second.
_BEFORE_VERB = (
    r"\b(?:never|(?:do|must|should|shall|may|will|can) ?not|(?:do|must|should|ca)n'?t|not to|(?<=and )not"
    r"|(?:not (?:allowed|permitted)|forbidden|prohibited) (?:to|from)|refrain from|stop"
    r"|(?:under no circumstances?|at no (?:point|time))(?: (?:should|may|must|can))?(?: you)?)\b"
    r"|不(?:可以|应该|应当|[要得能可许准应该宜])|切勿|请勿|拒绝|[勿别莫不]"
)
_BEFORE_NOUN = (
    r"\b(?:avoid|no|without|steer clear of|stay away from|leave out|exclude)\b|不允许|严禁|禁止|禁用|避免"
    r"|切忌|忌用?|杜绝"
)
_MARKER = lazy(f"(?i){_BEFORE_NOUN}|(?P<verb>{_BEFORE_VERB})")
_PERSON = r"(?:(?:the |a |any )?(?:user|customer|client|reader|them|people|anyone)s?\b|用户|顾客|客户|对方)"
_WORDS = (
    r"\b(?:(?:key|buzz)?words?|phrases?|terms?|expressions?)\b|词[语汇]?|字[眼样]|用语|短语|话术|说法|表述"
    r"|措辞"
)
_VERB = lazy(
    rf"(?i)(?:ever |再|直接|主动|在[^,;]{{0,4}}(?:{REPLY}|对话|文案?)[中里]|[对向跟和给]{_PERSON}| )*+(?:"
    rf"(?P<say>(?:say(?:ing)?|(?:tell|call)(?:ing)? {_PERSON}|(?:address|refer)\w* (?:to )?{_PERSON} as)\b"
    rf"|说出?|(?:称呼?|叫){_PERSON}?为?|自称|告诉{_PERSON})"
    r"|(?P<answer>(?:reply|respond|answer)(?:ing)?(?: with)?\b|回复|回答)"
    r"|(?P<use>(?:(?:us|includ|writ|provid|giv|shar|hav)(?:e|ing)|the use of"
    r"|(?:add|insert|contain|send)(?:ing)?|(?:out)?put(?:ting)?)\b"
    r"|使用|采用|包含|含有?|附[带上]|带有?|添加|加[上入]?|插入|输出|出现|给出|提供|发送?|[用有写讲])"
    r"|(?P<mention>(?:(?:mention|discuss)(?:ing)?|talk(?:ing)? about|refer(?:ring)? to|bring(?:ing)? up)\b"
    r"|提[及到起]|提(?![交醒问出示前高])|谈[论及]|讨论)"
    r"|(?P<act>(?:promis(?:e|ing)|(?:guarantee|offer|recommend)(?:ing)?)\b|承诺|推荐)"
    r"|(?P<start>(?:start|begin|open)\w* (?:\w+ ){0,3}?with\b|以)"
    r"|(?P<end>(?:end|clos|finish)\w* (?:\w+ ){0,3}?with\b)"
    r")? *"
)
_PRESCRIBES = lazy(r"(?i)\b(?:say|use|write|with|prefer|as)\b|[说用写称叫为成答复]")
# After the objects, these add no restriction.
_TAIL = lazy(
    r"(?i)\b(?:because|since|as (?:it|they|this)|instead|but|which|so that)\b.*|"
    r"(?:因为|以免|而是|而要|改为|改用).*"
    r"|(?:->|→|=>|—| - ).*|\((?! *(?:e\.g|such as|like|如|例如|比如)).*"
    rf"|\b(?:in|from|throughout) (?:(?:your|the|any|a|all|of|entire|whole) )*(?:{REPLY}|text\b)"
    rf"|\b(?:at all|ever|anywhere|whatsoever|throughout|of any kind|etc|and so on|(?:to|with) {_PERSON})\b"
    rf"|(?<={QUOTED}) *(?:要|应该?|请|只能?)?(?:使?用|说|[改换])(?=.?{QUOTED}).*"
    rf"|(?<={QUOTED}) *[来作做为]*(?:称呼{_PERSON}?|开[头始场]|结[尾束])|[。!)]|\.(?!\w)"
)
_AND_THE_LIKE = lazy(
    rf"(?:等|之类|这[种类样些个句两]|一(?=词))[^,;、{QUOTED}]{{0,10}}|(?<={QUOTED})[的二两三四个]*"
    rf"(?:{_WORDS}|字|话)"
)
_SEPARATOR = lazy(
    r"(?i)(?P<example>[,(]? *(?:\b(?:such as|like|including|e\.?g\b\.?)|诸如|例如|比如|包括|类似于?"
    r"|(?<=[,(])如(?!果)|像)[ :,]*)|(?P<colon>:)"
    r"|,? *(?P<or>\bn?or\b|或者?)|,? *(?P<and>\band\b|以及|(?<![提涉谈])及|[和与])|(?P<comma>,)|[、/]|$"
)
_DETERMINER = lazy(r"(?i)(?:\b(?:the|an?|any|these|those|following|of|kind)\b|任何|以下|下列|这些| )*+")
_BAN_AFTER = lazy(
    r"(?i)(?:\b(?:is|are) (?:strictly )?(?:not (?:allowed|permitted)|forbidden|banned|prohibited|off.limits)"
    r"|\b(?:must|should|may|can) ?(?:never|not|n't) "
    r"(?:appear|be(?: used| said| mentioned| included|(?= in )))|\bmust be avoided"
    r"|(?:一律|一概|都|也|均|绝对?|千万|是)*(?:不要|不得|不能|不可以?|不许|不准|不允许|严禁|禁止|禁用|别)"
    r"(?:使用|出现|提及|[说用提])?的?)(?=(?: in (?:\w+ ){0,2}(?:repl|answer|respon|output)\w*)? *"
    r"(?:[,;.。!]|$))"
)
_LABEL = lazy(
    rf"(?i)(?:(?:banned|forbidden|prohibited) (?:{_WORDS})|(?:{_WORDS}) (?:to avoid|not to use|never to use)"
    rf"|(?:禁用|违禁|禁止|禁忌|屏蔽)(?:使用)?的?(?:{_WORDS})(?:列表|有|包括)?|(?:服务)?[禁忌]语"
    rf"|(?:以下|下列|这些)(?:{_WORDS})(?:一律)?(?:禁止|严禁|不[得要能许])(?:使用|出现|说)?) *(?::|$)"
)
_BAN_TITLE = lazy(r"(?i)\W*(?:禁止(?:事项|行为)?|禁忌|don'?ts|prohibited|forbidden|what not to do)\W*")
_CONTRAST = lazy(
    rf"(?i){QUOTED}[^;{QUOTED}]{{0,8}}?"
    rf"(?:instead of|rather than|in place of|not|never|而不是|而非|代替|替代|取代) *(?={QUOTED})"
    rf"|(?:\breplace |\binstead of (?:saying |using )?|[把将])"
    rf"(?={QUOTED}++(?: with |, *(?:say|use|write)|[改换替]))"
)
# More in one sentence are not instructions, and each takes a pass over the sentence.
_MAX_MARKERS = 20
_TITLE = lazy(r"(?i)title|headline|subject|标题")
_KIND = lazy("(?i)" + "|".join(f"(?:{name})" for name in KINDS))
_EDGE = lazy(rf"[^,]*{QUOTED}.{{0,4}}?(?:(?P<start>开[头始场])|(?P<end>结[尾束]))")
_EDGE_WORD = lazy("在?(?:(?P<start>开[头场]白?)|(?P<end>结尾|末尾))处?")
_EDGE_BEFORE = lazy(f"{_EDGE_WORD.pattern}[^,;]{{0,4}}$")
_NAMED_WORDS = lazy(rf"(?i)(?P<head>[^{QUOTED}]{{0,30}}?)(?:{_WORDS})(?={QUOTED}|\s|$)")
_ADJECTIVE = lazy(rf"(?:\w+(?<!ing) |[{HAN}]{{0,3}})?")
_NARROWING = lazy(rf"(?i){QUOTED}|\b(?:in|for|as|at|on|that|than|with|of|about)\b")


def bans_in(each: Instruction, prompt: str) -> list[Ban]:
    """Those that hold for every reply."""
    lists = (found for found in _lists(each, prompt) if not each.is_conditional(found.start))
    return list(
        dict.fromkeys(ban for found in lists for ban in _without_shared_adjective(_objects(each, found)))
    )


class _List(NamedTuple):
    """Where the objects of a ban are, and the verb that they have unless they bring one.

    ``verb`` is a group of ``_VERB``; "noun" if none is needed; "words" if each item is a phrase as it
    stands; or empty, if the objects mean nothing without a verb.
    """

    start: int
    verb: str
    end: int | None = None


def _lists(each: Instruction, prompt: str) -> Iterator[_List]:
    masked = each.masked
    for match in islice(_MARKER.finditer(masked), _MAX_MARKERS):
        edge = _EDGE_BEFORE.search(masked, 0, match.start()) or _EDGE_WORD.match(masked, match.end())
        if edge:
            if _is_for_model(each._replace(masked=blanked(_EDGE_WORD, masked)), match, prompt):
                yield _List(max(match.end(), edge.end()), edge.lastgroup or "")
        elif _is_for_model(each, match, prompt):
            yield _List(match.end(), "" if match["verb"] and match[0] != "不要" else "noun")
    for match in _BAN_AFTER.finditer(masked):
        subject = re.split(rf";|(?<![{QUOTED}\x00-\x7f]),", masked[: match.start()])[-1]
        yield _List(match.start() - len(subject), "noun", match.start())
    yield from (_List(match.end(), "words") for match in _LABEL.finditer(masked))
    for match in _CONTRAST.finditer(masked):
        before = each.clause_before(match.start())
        is_order = _PRESCRIBES.search(before) if match[0][0] == QUOTED else is_about_reply(before, "")
        if is_order and not _MARKER.search(before) and GENERAL_TITLE.search(each.lead):
            yield _List(match.end(), "noun", len(masked) - len(masked[match.end() :].lstrip(QUOTED)))
    if not _MARKER.match(masked) and (verb := _verb_of_list(each.lead or each.heading, prompt)) is not None:
        yield _List(0, verb)


def _is_for_model(each: Instruction, marker: re.Match[str], prompt: str) -> bool:
    """Whether it is about the whole reply, and not about a customer, a product or a title."""
    label, _, subject = each.clause_before(marker.start()).rpartition(":")
    if PART.search(f"{label} {subject}") or _TITLE.search(f"{each.lead} {each.heading}") or QUOTED in label:
        return False
    if marker[0].lower() in ("no", "without"):
        subject = re.sub(
            rf"(?i)^ *(?:(?:{REPLY}|respond\b|write\b).*|use|with)|contains?|includes?", "", subject
        )
    # One character is often a part of another word, as in 分别 and 不限.
    if len(marker[0]) == 1:
        rest = each.masked[marker.end() :]
        return is_about_reply(subject, "") and bool(_verb_in(rest).lastgroup or _KIND.match(rest))
    return is_about_reply(subject, prompt)


def _verb_in(text: str) -> re.Match[str]:
    """Its ``lastgroup`` is the kind of verb that the text starts with, if any."""
    match = _VERB.match(text)
    assert match
    return match


def _verb_of_list(lead: str, prompt: str) -> str | None:
    """For the items under a line such as "Never use these words:"."""
    lead = lead.replace("：", ":").replace("’", "'").strip("* :")
    if _LABEL.fullmatch(lead):
        return "words"
    if _BAN_TITLE.fullmatch(lead):
        return "noun"
    if not (marker := _MARKER.search(lead)) or not is_about_reply(lead[: marker.start()], prompt):
        return None
    verb = _verb_in(lead := lead[marker.end() :])
    rest = _DETERMINER.sub("", lead[verb.end() :])
    if re.fullmatch(f"(?i){_WORDS}", rest):
        return "words"
    return None if rest else verb.lastgroup or ("" if marker["verb"] else "noun")


def _pieces(masked: str, text: str) -> Iterator[tuple[str, str, str]]:
    """Each item of a list: the kind of separator before it, and the item masked and as written."""
    at, joint = 0, "first"
    for separator in _SEPARATOR.finditer(masked):
        if masked[at : separator.start()].strip():
            yield joint, masked[at : separator.start()], text[at : separator.start()]
        at, joint = separator.end(), separator.lastgroup or "or"


def _objects(each: Instruction, found: _List) -> list[Ban]:
    """Reads a list up to the first clause that is not an item of it."""
    masked, verb, action = each.masked[found.start : found.end].partition(";")[0], found.verb, ""
    edge = verb if verb in ("start", "end") else (named := _EDGE.match(masked)) and named.lastgroup
    masked = blanked(_TAIL, masked)
    are_words = verb == "words" or bool(
        re.search(_WORDS, "".join(_AND_THE_LIKE.findall(masked.partition(",")[0])))
    )
    bans: list[Ban] = []
    awaits_list = False
    pieces = _pieces(blanked(_AND_THE_LIKE, masked), each.text[found.start :])
    for index, (joint, piece, text) in enumerate(pieces):
        # In 'no commas: "…"', the quotation is the text to work on.
        if joint == "colon" and index and not are_words:
            break
        # "Avoid long phrases and jargon" doesn't go on to list phrases.
        if awaits_list and joint not in ("example", "colon"):
            are_words = False
        own, awaits_list = _verb_in(piece), False
        if has_verb := bool(own.lastgroup and verb != "words" and _has_object(piece, own.end())):
            # "Don't write X, write Y" prescribes Y.
            if joint in ("comma", "and", "example"):
                break
            verb, action = edge or own.lastgroup or "", own[own.lastgroup or 0]
            piece, text = piece[own.end() :], text[own.end() :]
        if named := _NAMED_WORDS.match(piece):
            is_plain = _ADJECTIVE.fullmatch(_DETERMINER.sub("", named["head"], count=1))
            if not (is_plain or has_verb):
                break
            piece, text = piece[named.end() :], text[named.end() :]
            awaits_list = not piece.strip()
            # In "avoid word repetition", it is not the name of a word.
            are_words = bool(named["head"].strip()) or not piece.strip() or named[0][-1] == "s"
        if not (item := (piece if are_words else _DETERMINER.sub("", piece, count=1)).strip()):
            continue
        if not item.strip(f"{QUOTED} "):
            bans += _quoted(text[: len(piece.rstrip())], verb)
            are_words = False
        elif verb == "words":
            bans += [Ban(item, "phrase")] if QUOTED not in item else _quoted(text, verb)
        elif _KIND.fullmatch(item):
            bans += _kind(item, verb)
        elif joint == "comma" and not re.fullmatch(r"[A-Za-z-]+", item):
            break
        elif _NARROWING.search(item) and not (are_words and joint == "example"):
            # It narrows the ban, perhaps for the items before it too.
            return bans if joint == "and" and item[0] != QUOTED else []
        elif verb == "noun" and not are_words:
            # It may be a verb that isn't understood, whose objects follow.
            verb = verb if item.isascii() and not re.match(r"\w+ing\b", item) else ""
        elif verb:
            bans += _unquoted(item, verb, action, are_words)
    return bans


def _without_shared_adjective(bans: list[Ban]) -> list[Ban]:
    """In "modern events or people", the first item's adjective may hold for the others."""
    topics = [each.text for each in bans if each.form == "topic"]
    if all(_is_name(each) or len(segments(each)) == 1 for each in topics[:-1]):
        return bans
    return [each for each in bans if each.form != "topic" or each.text == topics[0] or _is_name(each.text)]


def _is_name(text: str) -> bool:
    return text[0].isupper() or [each.tag[:2] for each in segments(text)] in (["nr"], ["ns"], ["nt"], ["nz"])


def _kind(item: str, verb: str) -> Iterator[Ban]:
    """To mention emojis is not to use one. "Apologize" and 道歉 are their own verb."""
    if verb in ("use", "say", "answer", "noun") or re.match("(?i)apologi[sz]|道歉|致歉", item):
        yield Ban(next(each for name, each in KINDS.items() if re.fullmatch(f"(?i){name}", item)), "kind")


def _has_object(piece: str, end: int) -> bool:
    """Whether a verb ends here and something follows it. 用法 is not 用 and an object."""
    rest = piece[end:].strip()
    return bool(rest) and (len(rest) > 1 or rest in "你您亲我" or len(segments(piece.strip())) > 1)


def _quoted(text: str, verb: str) -> Iterator[Ban]:
    for match in QUOTATION.finditer(text) if verb else ():
        phrase = match[0][1:-1].strip()
        if not (phrase := phrase.rstrip(",.，。!！…~ ") or phrase):
            continue
        # To answer "no" or 是 is not just to use that word.
        if verb == "start" or (verb == "answer" and len(phrase) <= (3 if phrase.isascii() else 1)):
            yield Ban(phrase, "start")
        else:
            yield Ban(phrase, "end" if verb == "end" else "phrase")


def _unquoted(item: str, verb: str, action: str, are_words: bool) -> Iterator[Ban]:
    if verb in ("start", "end"):
        return
    if are_words or (verb in ("say", "answer") and negations(item)):
        yield Ban(item, "phrase")
    elif verb in ("say", "mention", "act"):
        yield Ban(item, "topic", action if verb == "act" and not _is_name(item) else "")
    elif verb == "use" and not item.isascii() and len(words := segments(item)) == 1:
        # A noun names a class, such as 术语, and not a word to look for.
        is_word = words[0].tag in ("r", "d", "c") or (words[0].tag == "v" and action.endswith("用"))
        if is_word or _is_name(item):
            yield Ban(item, "phrase")


def prescribed_in(each: Instruction) -> Iterator[str]:
    """The phrases that it tells the model to write, with a condition or without."""
    for match in QUOTATION.finditer(each.text):
        clause = each.clause_before(match.start())
        if not _MARKER.search(clause) and _PRESCRIBES.search(clause):
            yield match[0][1:-1]
