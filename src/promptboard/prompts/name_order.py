"""The names that a function's code refers to, in an order that no upgrade of Python changes.

A code object's ``co_names`` follow the compiler: 3.12 merges comprehensions into their function, and 3.14
moves annotations out of it. So they are read from the syntax tree, in the order that 3.11 gives them.
"""

from __future__ import annotations
import __future__

import ast
import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

from promptboard.prompts.scheme import Python, old_python
from promptboard.prompts.source import node_of

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
# The nodes whose fields are compiled in another order than they are declared in.
_FIELDS: dict[type[ast.AST], tuple[str, ...]] = {
    ast.Assign: ("value", "targets"),
    ast.AnnAssign: ("value", "target"),
    ast.NamedExpr: ("value", "target"),
    ast.For: ("iter", "target", "body", "orelse"),
    ast.AsyncFor: ("iter", "target", "body", "orelse"),
    ast.comprehension: ("iter", "target", "ifs"),
    ast.Try: ("body", "orelse", "handlers", "finalbody"),
}


def names_by_scope(function: FunctionType) -> list[list[str]]:
    """The global names and attributes in the function, and then in each scope inside it, level by level."""
    code, python = function.__code__, old_python()
    if python == "running":
        return [list(each.co_names) for each in _codes(code)]
    reader = _Reader(python or "3.11", bool(code.co_flags & __future__.annotations.compiler_flag))
    with suppress(RecursionError):
        if node := node_of(function):
            scopes = [reader.scope_of(node, frozenset(code.co_freevars))]
            for scope in scopes:
                scopes += scope.inner
            return [list(dict.fromkeys(scope.names)) for scope in scopes]
    return [sorted({name for each in _codes(code) for name in each.co_names})]


def _codes(code: CodeType) -> list[CodeType]:
    codes = [code]
    for each in codes:
        codes += filter(inspect.iscode, each.co_consts)
    return codes


@dataclass
class _Scope:
    """``variables`` are its own and those of the functions around it."""

    variables: frozenset[str]
    names: list[str] = field(default_factory=list)
    inner: list[_Scope] = field(default_factory=list)


@dataclass(frozen=True)
class _Reader:
    python: Python
    annotations_are_text: bool

    def scope_of(self, node: Any, outer: frozenset[str]) -> _Scope:
        own = [node.args, node.body] if isinstance(node, _FUNCTIONS) else []
        nodes = list(_in_one_scope(own))
        declared_global = {name for each in nodes if isinstance(each, ast.Global) for name in each.names}
        scope = _Scope(outer.union(filter(None, map(_bound_by, nodes))) - declared_global)
        for statement in node.body if isinstance(node, ast.ClassDef) else [node.body]:
            self.read(statement, scope)
            if isinstance(statement, ast.AnnAssign):
                self._read_annotations(statement.annotation, scope)
        return scope

    def read(self, node: Any, scope: _Scope) -> None:
        match node:
            case list():
                for each in node:
                    self.read(each, scope)
            case ast.Name() if node.id not in scope.variables:
                scope.names.append(node.id)
            case ast.Attribute():
                self.read(node.value, scope)
                scope.names.append(node.attr)
            case ast.Import() | ast.ImportFrom():
                scope.names += [getattr(node, "module", None) or "", *(each.name for each in node.names)]
            case ast.Dict():
                self.read([list(pair) for pair in zip(node.keys, node.values, strict=True)], scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                defaults = [node.args.defaults, node.args.kw_defaults]
                self.read([getattr(node, "decorator_list", []), defaults], scope)
                self._read_annotations(_annotations_of(node), scope)
                scope.inner.append(self.scope_of(node, scope.variables))
            case ast.ClassDef():
                self.read(node.decorator_list, scope)
                scope.inner.append(self.scope_of(node, scope.variables))
                self.read([node.bases, node.keywords], scope)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                self._read_comprehension(node, scope)
            case ast.AST():
                self.read([getattr(node, name) for name in _FIELDS.get(type(node), node._fields)], scope)

    def _read_annotations(self, annotations: Any, scope: _Scope) -> None:
        if self.annotations_are_text:
            return
        if self.python == "3.14":
            scope.inner.append(scope := _Scope(scope.variables))
        self.read(annotations, scope)

    def _read_comprehension(self, node: Any, scope: _Scope) -> None:
        first, *rest = node.generators
        targets = [each for generator in node.generators for each in ast.walk(generator.target)]
        own = _Scope(scope.variables.union(filter(None, map(_bound_by, targets))))
        if self.python == "3.11" or isinstance(node, ast.GeneratorExp):
            scope.inner.append(own)
        else:
            own.names, own.inner = scope.names, scope.inner
        self.read(first.iter, scope)
        result = [node.key, node.value] if isinstance(node, ast.DictComp) else node.elt
        self.read([first.target, first.ifs, rest, result], own)


def _annotations_of(function: Any) -> list[ast.expr | None]:
    given = function.args
    parameters = [*given.args, *given.posonlyargs, given.vararg, *given.kwonlyargs, given.kwarg]
    return [*(each.annotation for each in parameters if each), getattr(function, "returns", None)]


def _in_one_scope(node: Any) -> Iterator[ast.AST]:
    """The nodes that can bind a variable of the scope."""
    if isinstance(node, ast.AST):
        yield node
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            return
        node = [node.iter, node.ifs] if isinstance(node, ast.comprehension) else ast.iter_child_nodes(node)
    for each in node:
        yield from _in_one_scope(each)


def _bound_by(node: ast.AST) -> str | None:
    match node:
        case ast.Name():
            return None if isinstance(node.ctx, ast.Load) else node.id
        case ast.arg():
            return node.arg
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
    # A function, a class, an exception handler or a capture pattern.
    return getattr(node, "name", None)
