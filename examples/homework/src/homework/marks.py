"""What the lines of a paper look like: numbers that may start a question, headings and instructions."""

import re
from dataclasses import dataclass

HAN = "\u4e00-\u9fff"
CHINESE = "[一二三四五六七八九十]{1,3}"
ROMAN = "(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})|[Ⅰ-Ⅻ]"
DIGITS = r"\d{1,3}"
WORD = r"(?i:problem|question|exercise|task|ex\.|no\.|q\.?)|[问习试]?题目?|练习"
# "Question 3 continued" and "第3题图" mention a question, and don't start one.
MENTION = r"(?! ?[(（]?(?:(?i:cont(?:inue[ds]|'?d|\.))|续|图(?:\W|$))| (?:is|and|to|of) )"

# A style's rank says how surely it numbers questions and not their parts: 0 is surest.
STYLES = {
    "Problem 2": (
        0,
        rf"(?:{WORD}) ?#?(?P<n>{DIGITS}|{ROMAN}|{CHINESE})(?![0-9A-Za-z]|[.-]\d){MENTION}[.:：．、]?",
    ),
    "第2题": (0, rf"第 ?(?P<n>{DIGITS}|{CHINESE}) ?大?题{MENTION}[.:：．、]?"),
    "二、": (1, rf"(?P<n>{CHINESE}) ?[、.．]"),
    "II.": (1, rf"(?P<n>{ROMAN})[.．、)]"),
    "2.": (1, rf"(?P<n>{DIGITS})\*? ?(?:[．、]|\.(?![\d.])|\.(?=\d+ ?[{HAN}])){MENTION}"),
    "2)": (2, rf"(?P<n>{DIGITS})[)）》]"),
    "(2)": (3, rf"[(（] ?(?P<n>{DIGITS}|{CHINESE}) ?[)）]"),
    "2": (3, rf"(?P<n>{DIGITS}):?(?=\s(?:[A-Z][a-z]|A [a-z]|\(a\)|[{HAN}]{{2}}))"),
}
PATTERNS = {style: re.compile(rf"(?m)^[ \t\u3000*★]*({pattern})") for style, (_, pattern) in STYLES.items()}

KINDS = (
    r"(?:选择|[单多]选|填空|判断|解答|简答|选[做考]|必[做考]|附加)|(?:计算|证明|应用|作图|综合|实验|问答|探究)题"
    r"|(?i:multiple.choice|true.{1,4}false|short.answer|free.response|fill.in|word problems)"
)
SECTION = re.compile(
    rf"(?m)^ *(?:(?:Part|PART|Section|SECTION) (?:[A-H]|{ROMAN}|\d|(?i:one|two|three))\b(?! [a-z])"
    rf"|第 ?(?:{CHINESE}|{ROMAN}|\d) ?(?:卷|部分)|[A-C] ?[卷组](?:\W|$)"
    rf"|[(（]?(?:{CHINESE}|{ROMAN}) ?[、.．)）] ?[{HAN}]{{0,3}}(?:{KINDS})(?:题|\b)"
    rf"|(?:{KINDS})(?:题| (?i:questions))? ?(?:[(（]|$))"
)
END = re.compile(
    r"(?im)^\W*(?:end of (?:the )?(?:paper|test|exam\w*|quiz|section)\b"
    r"|(?:全卷|试[卷题]|本卷)(?:到此)?(?:完|结束))"
)
ANSWERS = re.compile(
    r"(?im)^\W{0,3}(?:(?:[\w-]+:? ){0,5}(?:answer key|mark(?:ing)? scheme)"
    r"|(?:(?:selected|worked|model|hints and|answers and|\w+ \d+:?) )?(?:answers|solutions)"
    r"(?: (?:to|for|and) [\w ]{1,40})?"
    r"|.{0,40}(?:参考答案|答案[与及和]?解析|评分标准)[^\n。]{0,12}|答案)[:：】)）]? *$"
)
NOTICE = re.compile(
    r"(?i)\W*(?:(?:\w+ )?(?:instructions|rules)(?: \w+ \w+)?|注意事项|.{0,2}须知|考生注意)\W*"
)
INSTRUCTION = re.compile(
    r"(?i)\b(?:your (?:full )?name|(?:answer|attempt) (?:all|any|every)|booklet|answer sheet|calculators"
    r"|(?:this|the) (?:exam|examination|paper|quiz)|this test|phones|(?:closed|open).book|pencil|full credit"
    r"|do not (?:open|turn|write)|show (?:all|your)|you (?:may|must|have \d+ (?:min|hour)\w*)|permitted)\b"
    r"|答题[卡纸前]|答卷|试卷|试题卷|考生|考试(?:结束|时间)|准考证|姓名|2B|签字笔|计算器|满分"
)
TASK = re.compile(r"(?i)\b(?:solve|find|prove|evaluate|compute|calculate|factor)\b|[=?？]|(?<!要)求")


@dataclass(frozen=True)
class Mark:
    style: str
    number: int
    label: str
    start: int
    before: str  # the line above
    after: str  # the start of what follows, up to the next mark of this style


def find_marks(text: str, style: str) -> list[Mark]:
    matches = list(PATTERNS[style].finditer(text))
    ends = [match.start() for match in matches[1:]] + [len(text)]
    marks = []
    for match, end in zip(matches, ends, strict=False):
        before = text[max(0, match.start() - 200) : match.start()].rstrip().rpartition("\n")[2]
        after = text[match.end() : min(end, match.end() + 200)]
        marks.append(Mark(style, value(match["n"]), match[1], match.start(1), before, after))
    return [mark for mark in marks if mark.number > 0]


def is_numbered(line: str) -> bool:
    return any(pattern.match(line) for style, pattern in PATTERNS.items() if style != "2")


def value(numeral: str) -> int:
    """12 for 12, 十二, XII or Ⅻ."""
    if numeral.isdecimal():
        return int(numeral)
    if "Ⅰ" <= numeral <= "Ⅻ":
        return ord(numeral) - ord("Ⅰ") + 1
    if numeral.isascii():
        digits = [{"I": 1, "V": 5, "X": 10}[letter] for letter in numeral]
        return sum(-a if a < b else a for a, b in zip(digits, [*digits[1:], 0], strict=True))
    tens, ten, ones = numeral.rpartition("十")
    digit = "一二三四五六七八九".find
    return (10 * (digit(tens) + 1) if ten else 0) + (digit(ones) + 1 if ones else 0)
