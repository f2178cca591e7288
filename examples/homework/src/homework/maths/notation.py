"""One spelling for each sign, however it was typed or dictated."""

import re
import unicodedata
from functools import lru_cache

import cn2an

from homework.maths.latex import typed
from homework.maths.units import LENGTH

SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿˣ", "0123456789-+nx")
SIGNS = str.maketrans(
    "−–—‐➖➕×·⋅∙✕✖⁄∕➗【】⩽⩾≦≧〈〉。χ≡∣丨’", "-----+******//÷[]≤≥≤≥<>;x=||'", "\ufe0f\u200b"
)
# Elsewhere a Chinese numeral is as likely to be a part of a word, as in 一共 and 两边.
CHINESE_NUMBER = "[零一二三四五六七八九十百]{1,5}"
SPOKEN_NUMBER = re.compile(
    f"{CHINESE_NUMBER}(?=分之|倍?根号)|(?:(?<=分之)|(?<=根号)|(?<=负)|(?<=等于)){CHINESE_NUMBER}"
)
OPERAND = r"(?:\d{0,9}√)?\d{1,9}|\d{0,9}[a-z]|\([^()]{1,40}\)"
STEP_LABEL = re.compile(
    r"^\s*(?:(?:step|case)\s*\d+\s*[:.)]|第.{1,2}步[:,]?|\d{1,2}[.)]\s(?!\s*[*/=+])|[•*]\s"
    r"|\(?[a-h]\)\s(?![-+*/] ))",
    re.I,
)
# What may stand before and after an operator that is written as a word.
BEFORE = r"(?:(?<=[\d)%])|(?<=(?<![a-z])[a-z])) ?"
AFTER = r" ?(?=-?[$£]?(?:\.?\d|[(√])|[a-z](?![a-z])(?! [a-z]{2}))"
ROOT = r"(?= ?[\d(-]| ?(?!s\b)[a-z](?![a-z])) ?"
REWRITES = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in [
        (r"(?<=[a-z])'(?=[a-z]{1,2}\b)", ""),
        (r"\*\*", "^"),
        (r"(?:-{2,}|\.{2,}|_{2,}) ?(?:\((?:\d|i{1,3})\)|※)|\(i{1,3}\)", " ※ "),  # an equation's label
        (r"[\u2600-\u2712\u2717-\u27bf\U0001f300-\U0001faff](?![\d(])|(?<=\d) \| (?=[^|]*=[^|]*$)", ";"),
        (
            r"(?:to )?(?<![\d.])\d ?(?:d\.?p\b\.?|s\.?f\b\.?|decimal places?|sig\w*\.? fig\w*)|保留.位小数",
            " rounded ",
        ),
        (rf"(?:(?:the )?cube root(?: of)?|cbrt|三次根号下?|3次根号下?|\^3√(?<![\w)]...)){ROOT}", "∛"),
        (rf"(?:(?:the )?square root(?: of)?|sqrt|(?<![a-z])(?:root|rt)){ROOT}", "√"),
        (rf"(?:根号下?|(?<=[\d=+/(-])根|^根){ROOT}", "√"),
        (r"(?<![a-z])pi\b", "π"),
        (r"\binf(?:inity)?\b", "∞"),
        (r"<=>|=+>|-+>|[⇒→⟹⇔∴∵✓✔]|√ *$", ";"),
        (r"(?:[△∆]|delta|德尔塔|判别式)(?= ?[=<>])", "Δ"),
        (r"<=|=<|(?: is)? less than or equal to |小于或?等于|不大于", "≤"),
        (r">=|(?: is)? greater than or equal to |大于或?等于|不小于", "≥"),
        (r"!=|=/=|<>|不等于", "≠"),
        (rf"{BEFORE}(?:is (?:less|smaller) than|小于){AFTER}", "<"),
        (rf"{BEFORE}(?:is (?:greater|bigger|more) than|大于){AFTER}", ">"),
        (r"~=|=~|约等于|~(?= ?-?\d)(?<!\d~)", "≈"),
        (r"==|\bequals\b|\bis equal to\b|等于", "="),
        (r"\+/-|\+ or -|plus or minus|正负|(?<==)\+-|(?<== )\+-", "±"),
        (r"(?:负的?|\bnegative )(?=[\d√])", "-"),
        (r"(?<=\d)倍的?(?=√)", ""),
        (r"(\d{1,9})分之(\d+)(?![\d√a-z])", r"\2/\1"),
        (rf"({OPERAND})分之({OPERAND})", r"((\2)/(\1))"),
        (r"(?<![a-z])abs\(([^()]{1,40})\)", r"|\1|"),
        (rf"(?:平方|\bsq(?:uare)?\.? ?)({LENGTH})(?:e?s)?(?![a-z])", r"\1²"),
        (rf"(?:立方|\bcubic )({LENGTH})(?:e?s)?(?![a-z])", r"\1³"),
        (rf"(?<![a-z])(?!m\^)({LENGTH})(?:e?s)?(?:\^?2| squared)(?!\d)", r"\1²"),
        (rf"(?<![a-z])(?!m\^)({LENGTH})(?:e?s)?(?:\^?3| cubed)(?!\d)", r"\1³"),
        (rf"{BEFORE}(?:的?平方(?![根差和])|方(?![程法向案形])|squared\b)", "^2"),
        (rf"{BEFORE}(?:的?立方(?!根)|的?三次方|cubed\b)", "^3"),
        (rf"{BEFORE}(?:的(-?\d*[a-z]?)次[方幂]|to the power(?: of)? (-?\d+))", r"^(\1\2)"),
        (rf"{BEFORE}(?:plus|加上?){AFTER}", " + "),
        (rf"{BEFORE}(?:minus|减去?){AFTER}", " - "),
        (rf"{BEFORE}(?:times|multiplied by|乘以?){AFTER}", " * "),
        (rf"{BEFORE}(?:divided by|除以){AFTER}", " ÷ "),
        (rf"{BEFORE}over{AFTER}", " / "),
        (r"(?<=\d) ?per ?cent\b", "%"),
        (r"(%|/\d{1,3}) of (?=[$£]?\d)", r"\1 * "),
        (r"(\d%? ?[+*x÷] ?\$?[\d.]{1,12}%?) is (?=\$?[\d.]+(?:$|[,;]| (?!more|less|fewer|\*)))", r"\1 = "),
        (r"(?<=\d)(?:st|nd|rds?|ths?)\b", " nth"),
        (r"(?<=\d) ?(?:\([^\W\d]\))? ?(?:\.{3,6}|\*{3,6}|余|remainder(?: of)?|r) ?(?=\d)", " ⋯"),
        (r"(?<=[\da-z])-(?=[a-z]{4})", " "),  # a 65-minute concert
    ]
]


@lru_cache(maxsize=1024)
def normalise(text: str) -> str:
    text = re.sub("[⁰¹²³⁴-⁹⁻⁺ⁿˣ]+", _power, typed(text).replace("㎡", "m²"))
    text = re.sub("(?<![₀-₉])(?=[₀-₉])", "_", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text))
    text = re.sub("[①-⑳⑴-⒇]", " ※ ", text).replace("、", ", ").replace("º", "°")
    text = STEP_LABEL.sub("", unicodedata.normalize("NFKC", text).translate(SIGNS))
    text = re.sub(r"\s{2,}|\t", "  ", text.strip())
    text = SPOKEN_NUMBER.sub(lambda numeral: digits_of(numeral[0]), text)
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    return text


def digits_of(numeral: str) -> str:
    try:
        return str(cn2an.cn2an(numeral, "normal"))
    except ValueError:
        return numeral


def _power(raised: re.Match[str]) -> str:
    text = raised[0].translate(SUPERSCRIPTS)
    digit_follows = raised.string[raised.end() : raised.end() + 1].isdecimal()
    return f"^{text}" if text.isdecimal() and not digit_follows else f"^({text})"
