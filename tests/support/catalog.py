"""The messages in the source, and the catalogs that translate them. `make messages` updates those."""

import ast
import io
import re
from functools import cache
from pathlib import Path

import jinja2
from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

import promptboard
from promptboard.core.catalog import FOLDER
from promptboard.core.language import ENGLISH, LANGUAGES

SOURCE = Path(promptboard.__file__).parent
TRANSLATED = sorted(LANGUAGES.keys() - {ENGLISH})
# How many of each function's first arguments are its message.
FUNCTIONS = {"tr": 1, "marked": 1, "trn": 2, "trc": 2}
# Babel's header also has dates and addresses, which would change with each update.
HEADER = r"""# promptboard's messages. A language model wrote the translations.
# "make messages" updates this file, and docs/languages.md has the glossary.
msgid ""
msgstr ""
"Language: {language}\n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=utf-8\n"
"Content-Transfer-Encoding: 8bit\n"
"Plural-Forms: {plural_forms}\n"
"""


@cache
def source_messages():
    """The files that use each message, by its context and its id. A plural's id is a pair."""
    found = {}
    for path in sorted([*SOURCE.rglob("*.py"), *SOURCE.rglob("*.html")]):
        content = path.read_text("utf-8")
        if not re.search(rf"\b({'|'.join(FUNCTIONS)})\(", content):
            continue
        for function, arguments in (_python_calls if path.suffix == ".py" else _template_calls)(content):
            texts = tuple(arguments[: FUNCTIONS[function]])
            if all(isinstance(each, str) for each in texts):
                key = texts if function == "trc" else (None, texts if function == "trn" else texts[0])
                found.setdefault(key, set()).add(path.relative_to(SOURCE).as_posix())
    return found


def _python_calls(content):
    for node in ast.walk(ast.parse(content)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in FUNCTIONS:
            yield node.func.id, [each.value if isinstance(each, ast.Constant) else None for each in node.args]


def _template_calls(content):
    for node in jinja2.Environment().parse(content).find_all(jinja2.nodes.Call):
        if getattr(node.node, "name", "") in FUNCTIONS:
            yield node.node.name, [getattr(each, "value", None) for each in node.args]


def read_catalog(language):
    with (FOLDER / f"{language}.po").open("rb") as file:
        return read_po(file, abort_invalid=True)


def updated(old):
    """It has no places in the source and is sorted, so moving code doesn't change it."""
    new = Catalog(old.locale)
    for context, id in source_messages():
        message = old.get(id, context)
        if message is None:
            new.add(id, context=context)
        else:
            flags = ["fuzzy"] if message.fuzzy or message.id != id else []
            new.add(id, message.string, flags=flags, user_comments=message.user_comments, context=context)
    return new


def as_po(catalog):
    for message in catalog:
        message.flags &= {"fuzzy"}
    file = io.BytesIO()
    write_po(file, catalog, width=0, no_location=True, omit_header=True, sort_output=True)
    header = HEADER.format(language=catalog.locale, plural_forms=catalog.plural_forms)
    return f"{header}\n{file.getvalue().decode().rstrip()}\n"


def main():
    for language in TRANSLATED:
        catalog = updated(read_catalog(language))
        (FOLDER / f"{language}.po").write_text(as_po(catalog), "utf-8", newline="\n")
        for (context, id), files in source_messages().items():
            message = catalog.get(id, context)
            if message.fuzzy or not any(message.string or ""):
                print(f"To translate in {language}.po: {id!r} ({', '.join(sorted(files))})")


if __name__ == "__main__":
    main()
