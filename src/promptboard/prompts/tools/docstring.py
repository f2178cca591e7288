"""A tool's docstring, in Google's, NumPy's or Sphinx's style."""

from __future__ import annotations

import re
import textwrap

from promptboard.core.text.regexes import lazy

_HEADINGS = {
    "parameters": r"(keyword |other )?(args|arguments|parameters|params)|参数",
    "advice": r"(usage )?examples?|usage|best practices?|tips?|notes?|(使用)?示例|用法|最佳实践|注意(事项)?",
    "other": r"returns?|yields?|raises|返回值?|异常",
}
_HEADING = lazy(
    rf"(?im)^(?:#+ *)?(?:{'|'.join(f'(?P<{kind}>{words})' for kind, words in _HEADINGS.items())})"
    r"(?:[:：] *|\n-{3,}$|$)"
)


def read_docstring(text: str) -> tuple[str, dict[str, str], str]:
    """Its description, what it says of each parameter, and its examples and best practices.

    Text that is none of these stays in the description: it may be a warning.
    """
    described = dict(re.findall(r"(?m)^:param (?:[^:\n]+ )?(\w+): *(.*(?:\n +.*)*)", text))
    text = re.sub(r"(?m)^:(param|type|rtype|returns?|raises)\b[^:\n]*:.*(?:\n +.*)*", "", text)
    headings = list(_HEADING.finditer(text))
    advice, kept = [], [text[: headings[0].start() if headings else None]]
    for heading, end in zip(headings, [*(each.start() for each in headings[1:]), len(text)], strict=False):
        body, rest = text[heading.end() : end].strip("\n"), ""
        if heading["advice"]:
            advice.append(text[heading.start() : end].strip().lstrip("# "))
            continue
        numpy = heading[0].endswith("-")
        inline = not numpy and text[heading.end() : heading.end() + 1] != "\n"
        if (inline or body.startswith(" ")) and (outdent := re.search(r"\n(?=\S)", body)):
            body, rest = body[: outdent.start()], body[outdent.end() :]
        if heading["parameters"]:
            # In NumPy's style the type follows the colon, and the description is on the lines below.
            line = r"(?: *:.*)?" if numpy else r"(?: *\(.*?\))? *[:：] *"
            found = re.findall(rf"(?m)^(?:- )?(\w+(?:, *\w+)*){line}(.*(?:\n +.*)*)", textwrap.dedent(body))
            described |= {name.strip(): said for names, said in found for name in names.split(",")}
        elif not kept[0].strip():
            kept.append(f"{heading[0].strip()} {body.strip()}")
        kept.append(rest)
    description = "\n".join(filter(None, map(str.strip, kept)))
    return description, {name: " ".join(said.split()) for name, said in described.items()}, "\n".join(advice)
