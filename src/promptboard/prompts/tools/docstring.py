"""A tool's docstring, in Google's, NumPy's or Sphinx's style.

docstring-parser reads the parameters. The sections are cut here, because it drops text that follows a
section and reformats examples, and the model must get both as they were written.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from promptboard.core.text.regexes import lazy

if TYPE_CHECKING:
    from docstring_parser import DocstringParam

_HEADINGS = {
    "parameters": r"(keyword |other )?(args|arguments|parameters|params)|参数",
    "advice": r"(usage )?examples?|usage|best practices?|tips?|notes?|(使用)?示例|用法|最佳实践|注意(事项)?",
    "other": r"returns?|yields?|raises|返回值?|异常",
}
_HEADING = lazy(
    rf"(?im)^(?:#+ *)?(?:{'|'.join(f'(?P<{kind}>{words})' for kind, words in _HEADINGS.items())})"
    r"(?:[:：] *|\n-{3,}$|$)"
)
_SPHINX_FIELD = lazy(r"(?m)^:(?:param|type|rtype|returns?|raises)\b[^:\n]*:.*(?:\n +.*)*")
_ENTRY = lazy(r"(?m)^\S.*(?:\n +.*)*")
# What docstring-parser can't read before a description: a bullet, a full-width colon, and a type that
# contains a colon (Google) or a space (Sphinx). The types come from the signature anyway.
_GOOGLE_START = lazy(r"^(?:- )?([\w, ]+?)(?: *\(.*?\))? *[:：]")
_SPHINX_TYPE = lazy(r"^:param [^:\n]+ (?=\w+:)")
# In NumPy's style it reads a description only below the names, and "name - text" is common.
_NUMPY_NAMES = lazy(r"^(\w+(?:, *\w+)*) +(?=[^:\s])")
_HEADER = {"GOOGLE": "Args:", "NUMPYDOC": "Parameters\n----------", "REST": ""}


class ToolDocstring(NamedTuple):
    """``advice`` holds the examples and best practices. Unknown text stays in ``description``."""

    description: str
    parameters: dict[str, str]
    advice: str


def parse_docstring(text: str) -> ToolDocstring:
    fields = [_SPHINX_TYPE.sub(":param ", each) for each in _SPHINX_FIELD.findall(text)]
    parameters = [each for field in fields for each in _parse(field, "REST")]
    text = _SPHINX_FIELD.sub("", text)
    headings = list(_HEADING.finditer(text))
    ends = [*(each.start() for each in headings), len(text)]
    advice, description = [], [text[: ends[0]]]
    for heading, end in zip(headings, ends[1:], strict=True):
        if heading["advice"]:
            advice.append(text[heading.start() : end].strip().lstrip("# "))
            continue
        body, rest = text[heading.end() : end].strip("\n"), ""
        is_numpy = heading[0].endswith("-")
        is_inline = not is_numpy and not text.startswith("\n", heading.end())
        if (is_inline or body.startswith(" ")) and (outdent := re.search(r"\n(?=\S)", body)):
            body, rest = body[: outdent.start()], body[outdent.end() :]
        if heading["parameters"]:
            parameters += _parameters_in(body, is_numpy)
        elif not description[0].strip():
            description.append(f"{heading[0].strip()} {body.strip()}")
        description.append(rest)
    by_name = {
        name.strip(): " ".join((each.description or "").split())
        for each in parameters
        for name in each.arg_name.split(",")
    }
    return ToolDocstring("\n".join(filter(None, map(str.strip, description))), by_name, "\n".join(advice))


def _parameters_in(body: str, is_numpy: bool) -> Iterator[DocstringParam]:
    # One at a time, as one malformed entry makes the library refuse the whole list.
    for entry in _ENTRY.findall(textwrap.dedent(body)):
        if is_numpy:
            yield from _parse(_NUMPY_NAMES.sub(r"\1\n    ", entry.removeprefix("- ")), "NUMPYDOC")
        else:
            yield from _parse(textwrap.indent(_GOOGLE_START.sub(r"\1:", entry), " "), "GOOGLE")


def _parse(entry: str, style: str) -> list[DocstringParam]:
    from docstring_parser import DocstringStyle, ParseError, parse

    with suppress(ParseError):
        return parse(f"\n{_HEADER[style]}\n{entry}", DocstringStyle[style]).params
    return []
