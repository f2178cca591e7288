"""Definitions that mean something else on some Python. .ci/newest-python runs these on 3.14 too."""

import importlib
import inspect
import sys
from pathlib import Path
from types import FunctionType

import pytest

import promptboard as pb
from promptboard.errors import DefinitionError
from promptboard.prompts import edit, spec, split
from promptboard.prompts.callbacks import identity_of
from promptboard.prompts.name_order import names_by_scope
from promptboard.prompts.scheme import computed_as
from promptboard.testing import ScriptedModel, use_model
from promptboard.web.service import Service
from tests.pythons import shop


def module(source, name="app"):
    Path(f"{name}.py").write_text(source, "utf-8")
    sys.path.insert(0, str(Path.cwd()))
    importlib.invalidate_caches()
    return importlib.import_module(name)


def test_a_typed_dict_s_description_reaches_the_model():
    assert '"title": string (As on the cover)' in shop.described_dict.render("Hi").messages[0].content


def test_full_width_indentation_is_removed_from_every_kind_of_docstring():
    assert shop.wide.render("Hi").messages[0].content == "回答问题。\n\n第一段。\n第二段。"
    assert shop.wide_class.render("Hi").schema["description"] == "一首诗。\n\n标题照抄。\n不要翻译。"
    assert shop.wide_tool.render("Hi").tools[0].description == "背一首诗。\n\n先说标题。\n再说正文。"


def test_full_width_indentation_is_removed_from_an_inherited_docstring():
    class Base:
        def recite(self, title: str): ...

    class Reader(Base):
        def recite(self, title: str): ...

    Base.recite.__doc__ = shop.recite.__doc__
    inherited = shop.wide_tool.replace(tools=[Reader().recite])
    assert inherited.render("Hi").tools == shop.wide_tool.render("Hi").tools


def test_a_latex_command_that_python_read_as_a_tab_is_refused():
    with pytest.raises(DefinitionError, match=r"\\times"):
        module('import promptboard as pb\n@pb.prompt\ndef ask() -> str:\n    """What is 2 \\times 3?"""')


def test_functions_may_be_annotated_with_names_that_only_type_checkers_see():
    app = module(f"""{"" if sys.version_info >= (3, 14) else "from __future__ import annotations"}
from typing import TYPE_CHECKING
import promptboard as pb
if TYPE_CHECKING:
    from elsewhere import Text

def short(output: Text) -> Text | None:
    return "Too long." if len(output) > 9 else None

def hours(text: Text) -> Text:
    return "We close at five."

def sorry(question: Text) -> Text:
    return "Sorry."

def polite(output: Text) -> bool:
    return output == "At five."

def run(text: list[Text] | Text) -> Text:
    return ask(text)

sections = [pb.Section("hours", hours), pb.context.references(hours), pb.context.reminders(hours)]

@pb.prompt(check=short, fallback=sorry, sections=sections)
def ask(text: str) -> str:
    "Answer."
""")
    with use_model(ScriptedModel("At five in the afternoon.", "At five.")):
        run = pb.Suite(app.run, [{"text": "When?"}], metrics=[app.polite]).run()
    assert (run.metrics["polite"].value, run.calls) == (1, 2)
    # Mounting reads the same functions' annotations, to find those that select data.
    assert "ask" in Service(app.ask, 1000, False, None, ()).graph.steps


@pytest.mark.parametrize("name", ["chunk", "compression"])
def test_a_user_s_module_counts_even_if_some_python_has_one_of_that_name(name, monkeypatch):
    monkeypatch.delitem(sys.modules, name, raising=False)
    module("def cut(text):\n    return text[:77]\n", name)
    app = module(f"import {name}\ndef section(text):\n    return {name}.cut(text)\n")
    assert "text[:77]" in identity_of(app.section)


def test_reading_a_file_s_source_does_not_repeat_its_warnings(recwarn):
    app = module('LIMIT = 77\ndef short(output):\n    return "\\d", LIMIT\n')
    assert recwarn.pop()
    recwarn.clear()
    assert identity_of(app.short).endswith("[77]") and not recwarn


def test_a_function_without_source_still_counts_its_constants():
    namespace = {"LIMIT": 77}
    exec("def short(output):\n    return [LIMIT for _ in output]", namespace)
    assert "77" in identity_of(namespace["short"])


def test_names_read_from_the_source_are_in_the_order_of_this_python_s_compiler():
    python = {11: "3.11", 12: "3.12", 13: "3.12"}.get(sys.version_info.minor, "3.14")
    functions = [
        each
        for found in (shop, edit, split, spec)
        for each in vars(found).values()
        if type(each) is FunctionType
    ]
    assert len(functions) > 40
    for function in (each for each in functions if inspect.getsourcefile(each)):
        orders = []
        for scheme in (python, "running"):
            with computed_as(scheme):
                names = [name for scope in names_by_scope(function) for name in scope]
            orders.append([name for name in names if name in function.__globals__ and name[:2] != "__"])
        assert orders[0] == orders[1], function
