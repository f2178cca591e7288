"""The stock phrases in which exercises are set. A question with any other word may ask for something else."""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


MARKS = _any_of(
    r"[(（\[] ?(?:本小?题)?(?:满分|共|每小?题)? ?\d+ ?(?:marks?|points?|pts?\.?|分) ?[)）\]]",
    r"(?:^|(?<= ))\[\d+\](?=\s|$)",
    r"(?<=  )(?:\d+ marks?\b|/ ?\d+(?=\n|$))",
)
BLANK = _any_of(r"_{2,}", r"\.{5,}", r"…{2,}", r"[(（]\s*[)）]", r"[□▢]", r"(?<==) ?[?？]")
PROVE = _any_of(r"\b(?:prove|show that|to show)\b", r"求证|要证|证明(?![:：]\s*(?:$|[^A-Z△∠]))")
SOLVE = _any_of(r"\bsol(?:ve|utions?)\b", r"\broots?\b", r"解(?!因式)(?<!分解)", r"根(?![式号])")
REARRANGE = _any_of(r"subject|rearrange|in terms of|solve\b.* for [a-z]\b|表示|关于")
ESTIMATE = _any_of("estimat|估")
SIMPLIFY = _any_of(r"simpl|lowest", r"[\u4e00-\u9fff]")  # Chinese schools always ask for it
PLACES = _any_of(
    r"(?:correct |rounded |round )?to (?P<count>\d|one|two|three) "
    r"(?:(?P<figures>significant figures?|s\.?f\b\.?)|decimal places?|d\.?p\b\.?)",
    r"to the nearest (?P<nearest>tenth|hundredth|thousandth)",
    r"保留(?P<digits>[\d一两二三])位小数|精确到 ?0\.(?P<zeros>0*1)",
)
INTEGERS = _any_of(
    r"(?P<least>non-?negative |positive |非负|正)?(?:integers?\b(?! exponents)|整数解|(?<=所有)整数)"
)
# By the keys of forms.FORMS.
FORM_WORDS = {
    "factorised": _any_of(r"\bfactor(?:i[sz]e)?\b", "因式分解|分解因式"),
    "expanded": _any_of(r"\bexpand\b|multiply out", "展开|合并同类项"),
    "rationalised": _any_of(
        r"rationali[sz]e(?: the denominator)?|rational denominator|(?:radical|surd) form",
        r"in the form [^,.]{0,12}√[^,.]{1,8}",
        "分母有理化|二次根式",
    ),
    "scientific": _any_of(r"scientific notation|standard form", "科学[记计]数法"),
    "mixed number": _any_of(r"mixed num\w+", "带分数"),
    "single fraction": _any_of(r"single fraction"),
    "fraction": _any_of(
        r"as an? (?:improper )?fraction|(?:do not use|no|without) decimals",
        "[成为](?:最简)?分数",
    ),
    "exact": _any_of(r"\bexact(?:ly)?\b"),
    "power": _any_of(r"index form|(?:as an?|single) power(?! of|.*(?:evaluate|value))", "(?<!指数)幂的形式"),
    "decimal": _any_of(r"as a decimal"),
    "positive powers": _any_of(r"positive (?:ind\w+|exponents?|powers?)", "正整数指数幂?"),
}
# What changes neither the answer nor its form: a method, a sketch, a kind of equation, a letter's range.
REMARKS = _any_of(
    r"\b(?:using|without|do not use|by(?= [a-z]+(?:ing|ion)\b)|by the)"
    r"(?! (?:only )?(?:positive|decimals))"
    r"(?: (?!(?:to|and|for|solve|find|evaluate|simplify)\b)[a-z-]{2,}| a(?= [a-z]{3})){1,5}",
    r"\buse(?: [a-z-]+){1,5} to(?= solve| find| eval| simp| calc| exp)",
    r"(?:[运利选]用|用|选择)[\u4e00-\u9fff()（）]{1,8}?(?:公式法?|法则|(?<![记计]数)法(?:公式)?|律)",
    r"(?:在|用)数轴上?(?:表示|画)出?来?",
    r"\bthe absolute value(?= equation| inequality)",
    r"number line|(?<=which )one(?= of)|(?:collecting )?like terms|(?:check )?for (?:any )?extraneous \w+",
    r"rational(?= expression| equation)|in (?:its )?lowest terms",
    r"不等式|[一二三]元[一二]次|[一二]次(?=函数)",
    r"\bfor all (?:non-?zero )?values of \w(?: and \w)?",
    r"\bassum\w+ (?:that )?(?:all |the )?(?:variables|denominators|pronumerals) [a-z -]+",
    r"where \w(?:,? (?:and )?\w)* (?:is an|are) integers?",
    r"\b[a-z] ?∈ ?[ℝℚRQ]",
    r"in terms of [a-zπ]\b(?:(?:,| and) [a-z]\b)*|用含有? ?[a-z](?: ?[,，、] ?[a-z])* ?的",
)
ENGLISH = set(
    """a algebraic algebraically all also an and answer answers appropriate are as at below best blank
    blanks both box brackets by calculate calculations calculator check choose circle clearly collect
    completely compound compute correct determine each elimination equal equals equation equations
    equivalent evaluate express expression expressions far fill find first following for form formula
    fractions from fully give given gives giving graph hence if in inequalities inequality interval into
    is it its leave leaving let letter linear list make makes method must necessary notation of on option
    ordered out pair parentheses polynomial polynomials possible pronumeral quadratic real rearrange
    represent result roots round satisfies satisfy select set show showing simplest simplified simplify
    simplifying simultaneous simultaneously solution solutions solve state step steps subject substitute
    substitution such suppose system systems that the then these this tick to trinomial true unknown use
    value values verify what when where which with work working write written you
    your""".split()  # noqa: SIM905
)
CHINESE = """
    计算 脱式 简便 方法 运算 化简 化为 化成 最简 先 再 然后 其中 下列 下面 各 小题
    题 代数式 多项式 整式 分式 式子 原式 算式 式 方程 函数 组 解集 求 解 的 值
    结果 是 为 等于 则 那么 若 如果 已知 设 当 时 关于 满足 并 把 将
    它 其 写出 写成 表示 出来 出 所有 全部 实数 根 用 适当 请 多少 检验 形式
    且 与 及 试 直接 得 此 这个 该 过程 填空 正确 下 中 能 简算 要
    只 含有 分解 彻底 常数 未知数 何 去括号 必要 步骤
""".split()  # noqa: SIM905
CHINESE_WORD = re.compile("|".join(sorted(CHINESE, key=len, reverse=True)))


def is_stock(word: str) -> bool:
    return word.lower() in ENGLISH or not CHINESE_WORD.sub("", word)


def rounding_asked(text: str) -> tuple[int, bool] | None:
    """How many digits, and whether they are significant figures and not decimal places."""
    match = PLACES.search(text)
    if not match:
        return None
    word = (match["count"] or match["nearest"] or match["digits"] or str(len(match["zeros"]))).lower()
    counts = {"one tenth 一": 1, "two hundredth 两 二": 2, "three thousandth 三": 3}
    count = int(word) if word.isdecimal() else next(n for names, n in counts.items() if word in names.split())
    return count, bool(match["figures"])
