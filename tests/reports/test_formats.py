"""What holds for every result in every format."""

import re
import sys
from html import unescape
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import promptboard
from promptboard.reports.blocks import split
from promptboard.reports.formats import FORMATS, OutputFormat, as_text, render, subject_of
from promptboard.reports.views import VIEWS
from tests.support.results import AWKWARD, one_of_each
from tests.support.translation import MARK, english_words, pseudo_chinese

TEMPLATES = sorted(Path(promptboard.__file__).parent.glob("*/templates/*.html"))
# What no translation changes: the results' own data, names of commands and of columns, and dates.
NOT_TRANSLATED = """
    accuracy made up format stability robustness message cards account row My card is lost task tone teams
    house rules privacy safety Be brief Teams stolen or late locked local openai gpt mini temperature
    system group tags promptboard blame check audit health lint cases show freeze release UTC
    model labelled eval compare matrix prune optimize calibrate report diff text
"""


def for_each_result(words):
    return pytest.mark.parametrize("result", one_of_each(words), ids=lambda each: type(each).__name__)


def text_of(page):
    return unescape(re.sub(r"(?s)<style>.*?</style>|<script>.*?</script>|<[^>]*>", " ", page))


def test_there_is_an_example_for_every_view():
    assert [type(each).__name__ for each in one_of_each("")] == list(VIEWS)


@for_each_result(AWKWARD)
def test_users_text_stays_text_in_every_format(result):
    for name in FORMATS:
        output = render(result, name)
        assert "@octocat" in output and not set(output) & set("\x00\x1b\ud800")
    for name in ("html", "email"):
        assert "<script>x" not in render(result, name)
    assert ElementTree.fromstring(render(result, "junit").encode()).find("*/testcase") is not None
    blocks = MarkdownIt("commonmark").enable("table").parse(render(result, "markdown"))
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    assert not {"html_block", "html_inline", "link_open", "em_open"} & {each.type for each in tokens}
    assert not any("@octocat" in each.content for each in tokens if each.type == "text")


@for_each_result("小明")
def test_a_translation_leaves_no_english_in_a_report(result, chinese):
    with pseudo_chinese():
        pages = [text_of(render(result, name)) for name in ("html", "email")]
        for output in (render(result, "terminal"), render(result, "markdown"), subject_of(result), *pages):
            assert english_words(output) - set(NOT_TRANSLATED.split()) == set()
        assert MARK in as_text(result)


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: f"{path.parts[-3]}/{path.name}")
def test_a_template_has_no_unmarked_text(path):
    markup = re.sub(
        r'(?s){{.*?}}|{%.*?%}|{#.*?#}|<pre class="command">.*?</pre>', "", path.read_text("utf-8")
    )
    labels = re.findall(r'(?:label|placeholder|title)="([^"]*)"', markup)
    assert set(re.findall("[A-Za-z]{2,}", " ".join([text_of(markup), *labels]))) <= {"promptboard"}


@for_each_result("小明")
def test_a_new_format_needs_only_a_renderer_and_a_row(result, monkeypatch):
    renderer = SimpleNamespace(render=lambda blocks: f"a report of {split(blocks)[0].command}")
    monkeypatch.setitem(sys.modules, "promptboard.reports.renderers.brief", renderer)
    monkeypatch.setitem(FORMATS, "brief", OutputFormat())
    assert re.fullmatch(r"a report of \w+", render(result, "brief"))
