"""From LaTeX to the notation that students type, which is the one that the rules read."""

import re

MAX_DEPTH = 20
SYMBOLS = dict(
    zip(
        "times div cdot pm le leq leqslant ge geq geqslant ne neq approx equiv pi circ angle triangle "  # noqa: SIM905
        "parallel perp cong infty Delta because therefore lvert rvert in ldots cdots".split(),
        "×÷·±≤≤≤≥≥≥≠≠≈≡π°∠△∥⊥≅∞Δ∵∴||∈……",
        strict=True,
    )
) | dict.fromkeys(("left", "right", "displaystyle", "(", ")", "[", "]", "!"), "")
SPACES = (",", ";", " ", "quad", "qquad")
WRAPPERS = ("text", "mathrm", "mathbb", "mathbf", "mathit", "boxed", "underline", "overline")
PIECE = re.compile(r"(?s)\\(?:begin|end)\{\w+\}|\\[A-Za-z]+|\\.|[\^_]\{|.")
ATOM = re.compile(r"√?(?:\d+(?:\.\d+)?|[A-Za-zπ])[⁰¹²³⁴-⁹]*|\([^()]*\)[⁰¹²³⁴-⁹]*")
RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
BUILT = "\ue000"  # holds the place of a fraction, a root, a power or a system
TERM = (
    rf"(?:{BUILT}|\d+(?:\.\d+)?(?![\d．、])|[-−+×÷·⋅±=<>≤≥⩽⩾≠≡|()π°]|(?<![A-Za-z])[A-Za-z]{{1,3}}(?={BUILT})"
)
TERM += r"|(?<![A-Za-z])[A-Za-z](?![A-Za-z．])(?<![A-E](?=\. )))"
FORMULA = re.compile(rf"(?!\(?(?:\d|[a-z])?\) |\d+\. ){TERM}(?: ?{TERM})*")


def typed(latex: str) -> str:
    """With the brackets that keep its meaning. Text with no LaTeX in it is unchanged."""
    if not re.search(r"\\|[\^_]\{", latex):
        return latex
    text = re.sub(r"\$([^$\n]*(?:\\|[\^_]\{)[^$\n]*)\$", r"\1", latex).replace(r"^\circ", "°")
    return _group(PIECE.findall(text)[::-1], 0).replace("^°", "°")


def delimited(text: str) -> str:
    r"""With \( and \) around each formula that has LaTeX in it."""
    built: list[str] = []
    outline, depth = "", 0
    for piece in PIECE.findall(text.replace(BUILT, "")):
        goes_on = outline.endswith(BUILT) and (piece == "{" or (piece == "[" and built[-1] == r"\sqrt"))
        if not depth and not goes_on and re.match(r"\\[a-z]|[\^_]\{", piece):
            built.append("")
            outline += BUILT
        elif not depth and not goes_on:
            outline += piece
            continue
        built[-1] += piece
        depth += piece in ("{", "^{", "_{", "[") or piece.startswith(r"\begin")
        depth -= piece in ("}", "]") or piece.startswith(r"\end")
    outline = FORMULA.sub(lambda run: rf"\({run[0]}\)" if BUILT in run[0] else run[0], outline)
    pieces = iter(built)
    return re.sub(BUILT, lambda _: next(pieces), outline)


def _group(rest: list[str], depth: int, end: str = "}") -> str:
    text = ""
    while rest and not (depth and rest[-1] == end):
        piece = rest.pop()
        name = piece.removeprefix("\\")
        if depth > MAX_DEPTH:
            text += piece
        elif piece in ("^{", "_{"):
            text += _script(piece[0], _group(rest, depth + 1).strip(), rest)
        elif piece == "{":
            text += piece + _group(rest, depth + 1) + "}"
        elif name == piece:
            text += piece
        elif name in ("frac", "dfrac", "tfrac"):
            text += _fraction(_argument(rest, depth), _argument(rest, depth), text, rest)
        elif name == "sqrt":
            text += _root(rest, depth)
        elif name in WRAPPERS:
            inside = _argument(rest, depth)
            text += re.sub(r"(\d)", "\\1\u0305", inside) if name == "overline" else inside
        elif name == "\\":
            text = text.rstrip(" ,，") + ","
        elif name.startswith(("begin{", "end{")):
            text += " "
        else:
            text += " " if name in SPACES else SYMBOLS.get(name, piece if name.isalpha() else name)
    del rest[-1:]
    return text


def _argument(rest: list[str], depth: int) -> str:
    piece = rest.pop() if rest else ""
    return _group(rest, depth + 1).strip() if piece == "{" else piece


def _bracketed(text: str) -> str:
    return text if ATOM.fullmatch(text) else f"({text})"


def _factor_follows(rest: list[str]) -> bool:
    following = "".join(reversed(rest[-6:])).lstrip()
    return bool(
        re.match(r"[\d(|π√/^⁰¹²³]|\\(?:sqrt|d?frac|left|pi)|[A-Za-z](?![A-Za-z.．])", following)
    ) or bool(rest and re.match("[A-Za-z]$", rest[-1]))


def _script(sign: str, inside: str, rest: list[str]) -> str:
    if re.fullmatch(r"[-−]?\d+" if sign == "^" else r"\d+", inside):
        return inside.translate(RAISED if sign == "^" else LOWERED)
    return sign + (inside if len(inside) == 1 and not _factor_follows(rest) else f"({inside})")


def _fraction(above: str, below: str, before: str, rest: list[str]) -> str:
    text = f"{_bracketed(above)}/{_bracketed(below)}"
    if above.isdecimal() and below.isdecimal() and before.rstrip(" ")[-1:].isdecimal():
        return text if before.endswith(" ") else " " + text  # a mixed number
    crowded = re.search(r"[÷/√^] ?$|[\dA-Za-z⁰¹²³⁴-⁹]$|[^(（\s]{2}\)$", before[-4:]) or _factor_follows(rest)
    return f"({text})" if crowded else text


def _root(rest: list[str], depth: int) -> str:
    degree = "2"
    if rest[-1:] == ["["]:
        rest.pop()
        degree = _group(rest, depth + 1, "]")
    inside = _argument(rest, depth)
    if sign := {"2": "√", "3": "∛", "4": "∜"}.get(degree):
        is_short = re.fullmatch(r"\d+(?:\.\d+)?|[A-Za-z]", inside) and not _factor_follows(rest)
        return sign + (inside if is_short else f"({inside})")
    return f"({inside})^(1/{_bracketed(degree)})"
