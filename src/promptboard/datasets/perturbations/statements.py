"""Rewrite a question as a statement. Only the forms in the tables are rewritten, to stay grammatical."""

from __future__ import annotations

import re
from random import Random

from promptboard.datasets.perturbations.editing import EditableText

_MAX_LENGTH = 300
_WHO = r"(?P<who>i|you|we|they|he|she|it|there)"
_VERB = r"(?P<verb>can|could|should|will|would|may|must|am|is|are|was|were|have|has)"
_ASK = (
    r"(?P<ask>how (?:many|much)(?: [\w-]+){0,3}?|how(?: long| often| far| soon)?|(?:what|which)(?: \w+){0,3}?"
)
_ASK += "|when|where|why)"
_REST = "(?P<rest>.+)"
_NOUN = r"(?!.*\b(?:like\b|(?:for|about|doing|called|of)$))"
_KNOW = "I'd like to know"
_ENGLISH = {
    rf"(?:can|could|would|will) you (?:please )?(?!like|rather|mind|be\b|say\b){_REST}": (
        r"I'd like you to \g<rest>."
    ),
    rf"how (?:do|can) i {_REST}": rf"{_KNOW} how to \g<rest>.",
    rf"{_ASK} do {_WHO} (?!do\b){_REST}": rf"{_KNOW} \g<ask> \g<who> \g<rest>.",
    rf"{_ASK} {_VERB} {_WHO} {_REST}": rf"{_KNOW} \g<ask> \g<who> \g<verb> \g<rest>.",
    rf"what(?:['’]s| is| are) (?=(?:my|the|your) ){_NOUN}{_REST}": rf"{_KNOW} \g<rest>.",
    r"(?P<ask>how many \w+) (?P<rest>(?:are|were) (?:in|on|left)\b.*)": rf"{_KNOW} \g<ask> \g<rest>.",
    r"(?P<ask>where|when) (?P<verb>is|are) (?P<rest>(?:my|the) \w+)": (
        rf"{_KNOW} \g<ask> \g<rest> \g<verb>."
    ),
    rf"do (?P<who>i|you|we|they) {_REST}": rf"{_KNOW} if \g<who> \g<rest>.",
    rf"(?!have it|will you|would you){_VERB} {_WHO} {_REST}": rf"{_KNOW} if \g<who> \g<verb> \g<rest>.",
}
# A second question in the sentence would be left as it is.
_SECOND_QUESTION = re.compile(
    r"(?:,|\band|\bor|\bbut) (?:what|how|when|where|why|can|could|is|are|do|does|will)\b"
    r"|, (?i:i|it|my|please|thanks)\b"
)
# A question that reproaches or exclaims asks for nothing, and "how do I know" would say "know" twice.
_NO_PLAIN_QUESTION = re.compile(
    r"难道|岂|何必|何苦|凭什么|凭啥|哪有|哪能|至于|不成|不是.*[吗么]|[算搞干]什么|有什么用|[多什]么.*啊"
    r"|怎么[能可会这那还又就也都不没]|怎么回事"
    r"|(?i:\b(?:really|seriously|even|on earth|the hell|kidding|joking|serious|supposed to|know|believe"
    r"|imagine)\b|n['’]t (?:i|you|it|we|they)\b|\b(?:how (?:can|could|dare|many times)|why (?:would|should))"
    r" (?!i\b)|\bwhy (?:would|should) i\b)"
)
# These rewrite the last clause, and keep what comes before it.
_LEAD = r"(?P<lead>(?:.*[，,])?)(?:那么?(?![个家里儿边些]))?(?:请问|我想问一?下)?"
_PLAIN = r"(?![且并而或]|还是)(?![^，,]*(?:知道|告诉|帮|给我|麻烦|请|查|问|看看))"
# In 可以帮我找一家，要安静的吗 the 吗 belongs to the earlier clause.
_ONE_REQUEST = r"(?!.*(?:[能可].?.?[帮给告]|(?<!我)知道(?!了)).*[，,])"
# 是否 can follow no adverb or negation, and goes with no other question word.
_YES_OR_NO = "(?<![不没还都也就才只总真又再别未])(?![^，,]*(?:啥|什么|哪|谁|几|多少|怎么))"
_WHAT = "(?:多少|什么|哪|几|怎么|多久|多长|如何)"
_CHINESE = {
    r"(?P<rest>.*(?:帮我|给我|告诉我).+?)[，,]?(?:可以|好|行)[吗么]": r"\g<rest>。",
    rf"{_LEAD}[你您]?(?:能|可以)(?P<rest>再?(?:帮|告诉|给|替|为)我[^，,]+?)[吗么]": r"\g<lead>请\g<rest>。",
    rf"{_LEAD}{_PLAIN}(?P<rest>[^，,吗]*{_WHAT}[^，,吗]*?)(?<![^什怎]么)[呢呀啊]?": (
        r"\g<lead>我想知道\g<rest>。"
    ),
    rf"{_ONE_REQUEST}{_LEAD}{_PLAIN}(?P<who>[^，,有是能可]*?){_YES_OR_NO}"
    r"(?P<rest>还?(?:有|(?<!还)是|能|可以|提供)[^，,]+)吗": (r"\g<lead>我想知道\g<who>是否\g<rest>。"),
}


def statement(text: EditableText, random: Random) -> str:
    return text.apply(
        (start, end, new)
        for start, end in text.sentence_ranges()
        if end - start <= _MAX_LENGTH and not text.overlaps_literal(start, start + 1)
        if (new := _to_statement(text.simplified[start:end], text.chinese)) != text.simplified[start:end]
    )


def _to_statement(sentence: str, chinese: bool) -> str:
    question = sentence.rstrip("?？ ")
    # People leave the question mark out in English, where the order of the words shows a question.
    if _SECOND_QUESTION.search(question) or question[-1:] in ".!。！" or (chinese and question == sentence):
        return sentence
    if _NO_PLAIN_QUESTION.search(question):
        return sentence
    for pattern, form in (_CHINESE if chinese else _ENGLISH).items():
        if match := re.fullmatch(pattern, question if chinese else question[0].lower() + question[1:], re.I):
            return match.expand(form)
    return sentence
