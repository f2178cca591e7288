"""Rules on the source as a whole. The order of the packages is in pyproject.toml, for import-linter."""

import ast
import graphlib
import re
import string
from collections import defaultdict
from functools import cache
from pathlib import Path

import grimp

import promptboard
from tests.support.catalog import FUNCTIONS as MARKERS

SOURCE = Path(promptboard.__file__).parent


@cache
def trees():
    files = (path for path in SOURCE.rglob("*.py") if "starter" not in path.relative_to(SOURCE).parts)
    return {path.relative_to(SOURCE): ast.parse(path.read_text("utf-8")) for path in files}


def nodes(*kinds):
    """Each node of these kinds, with its package and its place."""
    for path, tree in trees().items():
        for node in ast.walk(tree):
            if isinstance(node, kinds):
                yield path.parts[0].removesuffix(".py"), f"{path}:{node.lineno}", node


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def name_called(call):
    return getattr(call.func, "id", "")


def test_no_modules_import_each_other_even_inside_functions_or_for_types():
    graph = grimp.build_graph("promptboard", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "promptboard.evals.evaluate" in imports["promptboard.evals.suite"]  # It is inside a method.
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


def test_no_package_uses_a_private_attribute_that_it_does_not_define():
    defined = defaultdict(set)
    for package, _, node in nodes(ast.FunctionDef, ast.AsyncFunctionDef, ast.Name, ast.Attribute):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            defined[package].add(node.name)
        elif isinstance(node.ctx, ast.Store) and isinstance(node, ast.Name):
            defined[package].add(node.id)
        elif isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self":
            defined[package].add(node.attr)
    standard = {"_replace", "_asdict", "_fields", "_make", "_exit", "_getframe"}
    # These are in asyncio.__all__, for those who run a loop or a task in their own way.
    standard |= {"_get_running_loop", "_set_running_loop", "_enter_task", "_leave_task"}
    found = [
        f"{place} {node.attr}"
        for package, place, node in nodes(ast.Attribute)
        if is_private(node.attr) and node.attr not in defined[package] | standard
    ]
    assert found == []


def test_no_package_imports_a_private_name_or_module_of_another():
    found = [
        place
        for package, place, node in nodes(ast.ImportFrom)
        if node.module.split(".")[:2] != ["promptboard", package]
        and any(map(is_private, [*node.module.split("."), *(each.name for each in node.names)]))
    ]
    assert found == []


def test_nothing_is_written_through_vars():
    def is_vars(node):
        return ast.unparse(node).startswith("vars(") or getattr(node, "attr", "") == "__dict__"

    found = [
        place
        for _, place, node in nodes(ast.Subscript, ast.Attribute)
        if (isinstance(node.ctx, ast.Store) or getattr(node, "attr", "") in ("update", "setdefault"))
        and is_vars(node.value)
    ]
    assert found == []


def test_a_class_name_means_one_thing():
    places = defaultdict(list)
    for _, place, node in nodes(ast.ClassDef):
        # The name of a judge's return type is sent to the judge, and so is a part of stored replies' keys.
        if not is_private(node.name) and "BaseModel" not in map(ast.unparse, node.bases):
            places[node.name].append(place)
    assert {name: found for name, found in places.items() if len(found) > 1} == {}


def test_a_message_is_one_literal_that_is_given_exactly_its_fields():
    found = []
    for _, place, call in nodes(ast.Call):
        if name_called(call) not in MARKERS:
            continue
        texts = call.args[: MARKERS[name_called(call)]]
        if any(isinstance(each, ast.JoinedStr | ast.BinOp) for each in texts):
            found.append(f"{place} is joined from parts")
        elif name_called(call) != "marked" and all(isinstance(each, ast.Constant) for each in texts):
            fields = {
                field.partition(".")[0].partition("[")[0]
                for each in texts
                for _, field, _, _ in string.Formatter().parse(each.value)
                if field
            }
            given = {each.arg for each in call.keywords}
            if name_called(call) == "trn":
                given, fields = given | {"count"}, fields | {"count"}
            if None not in given and fields != given:
                found.append(f"{place} has {fields}, and is given {given}")
    assert found == []


# Only a model or an API client reads their text.
NOT_FOR_USERS = """
    context/_mcp_tools.py context/_memory.py context/_references.py context/_role.py context/_skills.py
    datasets/perturbations/detail.py prompts/wording.py runtime/context_window.py runtime/toolbox.py
    prompts/tools/schema.py web/openapi.py evals/metrics/questions.py evals/metrics/rulings.py
"""
# X stands for a field.
_WORDS = r"[A-Za-z]{2} [A-Za-z]|X [a-z]{2}"
_SENTENCE = r'(?s)\w [a-z]+ .*[\w)"]\.$|^[A-Z][a-z]+ [a-z]+ .*: X$'


def unmarked_texts(node, raised=False):
    """The literals outside tr that are a sentence, or words in an exception. Help and logs stay English."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.keyword) and node.arg == "help":
        return
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call):
        if re.search(r"^_?log\.|^logging\.|^AttributeError$", ast.unparse(node.func)):
            return
        if name_called(node) in MARKERS:
            children = node.keywords
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    text = "".join(str(each.value) if isinstance(each, ast.Constant) else "X" for each in parts)
    if re.search(_WORDS if raised else _SENTENCE, text):
        yield node.lineno
        return
    for child in children:
        yield from unmarked_texts(child, raised or isinstance(node, ast.Raise))


def test_every_sentence_and_exception_for_users_can_be_translated():
    samples = [
        'raise UsageError(f"no column {name}")',
        'raise UsageError(f"{a} needs {b}.")',
        'message = f"It failed with this: {error}"',
        'advice = "Add the column."',
        'tr("{a}", a="It is so.")',
    ]
    assert all(list(unmarked_texts(ast.parse(each))) for each in samples)
    found = [
        f"{path}:{line}"
        for path, tree in trees().items()
        if path.as_posix() not in NOT_FOR_USERS.split()
        for line in unmarked_texts(tree)
    ]
    assert found == []
