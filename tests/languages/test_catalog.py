"""Every message has a finished translation that fits it. `make messages` lists those that don't."""

import re
from string import Formatter

import pytest

from promptboard.core import catalog
from tests.support.catalog import TRANSLATED, as_po, read_catalog, source_messages, updated


@pytest.fixture(scope="module", params=TRANSLATED)
def language(request):
    return request.param


@pytest.fixture(scope="module")
def messages(language):
    return [each for each in read_catalog(language) if each.id]


def forms(texts):
    return [texts] if isinstance(texts, str) else list(texts)


def markup_of(*texts):
    """Its fields with their formats, and its HTML tags."""
    fields = {each[1:] for text in texts for each in Formatter().parse(text) if each[1] is not None}
    return fields, sorted(re.findall(r"</?[a-z][^>]*>", texts[-1]))


def test_the_catalog_has_the_messages_of_the_source_and_no_others(language, messages):
    assert {(each.context, each.id) for each in messages} == set(source_messages()), "Run make messages."
    content = (catalog.FOLDER / f"{language}.po").read_text("utf-8")
    is_as_written = content == as_po(updated(read_catalog(language)))
    assert is_as_written, "Run make messages."


def test_no_translation_is_empty_or_fuzzy(messages):
    assert [each.id for each in messages if each.fuzzy or not all(forms(each.string))] == []


def test_a_translation_has_the_fields_and_tags_of_its_message(messages):
    wrong = [e.id for e in messages for text in forms(e.string) if markup_of(text) != markup_of(*forms(e.id))]
    assert wrong == []


def test_gettext_gives_what_the_file_says(language, messages):
    loaded = catalog.load_catalog(language)
    for each in messages:
        if each.pluralizable:
            assert loaded.ngettext(*each.id, 2) == each.string[-1]
        else:
            found = loaded.pgettext(each.context, each.id) if each.context else loaded.gettext(each.id)
            assert found == each.string


def test_an_editors_wrapped_lines_are_read_and_unfinished_entries_are_not():
    entries = [
        'msgid ""\n"a \\"b\\" "\n"c"\nmsgstr ""\n"甲"\n"乙\\n"',
        '#, fuzzy\nmsgid "d"\nmsgstr "丁"',
        'msgid "e"\nmsgstr ""',
        '#~ msgid "f"\n#~ msgstr "己"',
    ]
    assert catalog.read_po("\n\n".join(entries)) == {'a "b" c': "甲乙\n"}
