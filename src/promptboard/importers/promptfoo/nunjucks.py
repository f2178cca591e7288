"""Fill in a Nunjucks template. Jinja parses it, and only what is known to give the same text is accepted."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import Any

from jinja2 import ChainableUndefined, Template, TemplateError, Undefined, meta, nodes
from jinja2.runtime import LoopContext
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from promptboard.core.i18n import tr
from promptboard.importers.promptfoo.findings import NotCarried
from promptboard.importers.promptfoo.support import js_string
from promptboard.importers.promptfoo.text_limit import bounded, check_length

_SAME_IN_BOTH = (
    *(
        nodes.Template,
        nodes.Output,
        nodes.TemplateData,
        nodes.Name,
        nodes.Const,
        nodes.Getattr,
        nodes.Getitem,
    ),
    *(nodes.If, nodes.For, nodes.CondExpr, nodes.Not, nodes.And, nodes.Or, nodes.Compare, nodes.Operand),
    *(nodes.Filter, nodes.Assign, nodes.List, nodes.Tuple, nodes.Add, nodes.Sub, nodes.Mul),
)
_ORDERS = {"lt": operator.lt, "lteq": operator.le, "gt": operator.gt, "gteq": operator.ge}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_LOOP_FIELDS = ("index", "index0", "revindex", "revindex0", "first", "last", "length")


class _Array(list[Any]):
    def __bool__(self) -> bool:
        return True


class _Object(dict[str, Any]):
    def __bool__(self) -> bool:
        return True


def _as_in_js(value: Any) -> Any:
    """An empty list or object is true in JavaScript."""
    if isinstance(value, dict):
        return _Object({key: _as_in_js(each) for key, each in value.items()})
    return _Array(map(_as_in_js, value)) if isinstance(value, list) else value


def _is_missing(value: Any) -> bool:
    return value is None or isinstance(value, Undefined)


def _length(value: Any) -> int:
    if isinstance(value, str):
        return len(value.encode("utf-16-le", "surrogatepass")) // 2
    return 0 if _is_missing(value) else len(value)


def _dump(value: Any, spaces: int | None = None) -> str:
    if isinstance(value, Undefined):
        return ""
    spaces = spaces and min(spaces, 10)  # As JSON.stringify does.
    return json.dumps(value, ensure_ascii=False, indent=spaces, separators=(",", ": " if spaces else ":"))


def _default(value: Any, other: Any, if_false: bool = False) -> Any:
    return other if isinstance(value, Undefined) or (if_false and not value) else value


def _entries(value: Any, in_pairs: bool) -> Any:
    if isinstance(value, dict):
        return list(value.items()) if in_pairs else []
    return value if isinstance(value, list | str) else []


def _compare(left: Any, sign: str, right: Any) -> bool:
    if sign in ("in", "notin"):
        return (left in right) == (sign == "in")
    if sign in ("eq", "ne") and (_is_missing(left) or _is_missing(right)):
        return (_is_missing(left) and _is_missing(right)) == (sign == "eq")
    if not (isinstance(left, str) and isinstance(right, str)):
        left, right = _number(left), _number(right)
    return bool(_ORDERS[sign](left, right) if sign in _ORDERS else (left == right) == (sign == "eq"))


def _number(value: Any) -> float:
    try:
        return float(value.strip() or 0) if isinstance(value, str) else float(value)
    except ValueError:
        return float("nan")


def _replace(text: str, old: str, new: str, most: int = -1) -> str:
    count = str.count(text, old)
    check_length(len(text) + (count if most < 0 else min(count, most)) * (len(new) - len(old)))
    return text.replace(old, new, most)


def _join(values: Any, between: str = "") -> str:
    check_length(len(values) * len(between))
    return between.join(map(js_string, list.copy(values)))


def _on_text(change: Callable[..., str]) -> Callable[..., str]:
    return lambda value, *others: change("" if _is_missing(value) else value, *others)


_FILTERS: dict[str, Callable[..., Any]] = {
    "upper": _on_text(str.upper),
    "lower": _on_text(str.lower),
    "trim": _on_text(str.strip),
    "capitalize": _on_text(str.capitalize),
    "replace": _on_text(_replace),
    "title": _on_text(lambda text: " ".join(map(str.capitalize, text.split(" ")))),
    "join": _join,
    "first": lambda values: values[0] if len(values) else None,
    "last": lambda values: values[-1] if len(values) else None,
    "length": _length,
    "dump": _dump,
    "default": _default,
    "d": _default,
    "safe": js_string,
    "string": js_string,
}


class _Nunjucks(SandboxedEnvironment):
    intercepted_binops = frozenset(_ARITHMETIC)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, dict):
            return obj.get(js_string(argument), self.undefined())
        if isinstance(obj, LoopContext) and argument in _LOOP_FIELDS:
            return getattr(obj, argument)
        if isinstance(obj, list | str) and argument == "length":
            return _length(obj)
        if isinstance(obj, list | str) and isinstance(argument, int) and 0 <= argument < len(obj):
            return obj[argument]
        return self.undefined()

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if any(not isinstance(each, str | int | float) for each in (left, right)):
            raise TypeError(operator)
        if operator == "+" and (isinstance(left, str) or isinstance(right, str)):
            return js_string(left) + js_string(right)
        return _ARITHMETIC[operator](_number(left), _number(right))


_ENVIRONMENT = _Nunjucks(keep_trailing_newline=True, finalize=js_string, undefined=ChainableUndefined)
_ENVIRONMENT.filters = {**_FILTERS, "_entries": _entries, "_compare": _compare, "_bounded": bounded}
_ENVIRONMENT.globals = {}


class _JavaScriptRules(NodeTransformer):
    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        is_odd_loop = isinstance(node, nodes.For) and (node.test or node.recursive or node.find(nodes.Assign))
        if not isinstance(node, _SAME_IN_BOTH) or is_odd_loop or len(getattr(node, "ops", "1")) > 1:
            raise TemplateError(type(node).__name__)
        if isinstance(node, nodes.Filter) and node.name not in _FILTERS:
            raise TemplateError(f"| {node.name}")
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _filtered(node.iter, "_entries", nodes.Const(isinstance(node.target, nodes.Tuple)))
        if isinstance(node, nodes.Compare):
            return _filtered(node.expr, "_compare", nodes.Const(node.ops[0].op), node.ops[0].expr)
        is_built = isinstance(node, nodes.Add | nodes.Filter | nodes.List | nodes.Tuple)
        if is_built and getattr(node, "ctx", "load") == "load":
            return _filtered(node, "_bounded")
        return node


def _filtered(value: nodes.Node, name: str, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno)


def _problem(error: Exception) -> NotCarried:
    return NotCarried(tr("Its template uses Nunjucks in a way that is not supported ({error}).", error=error))


@lru_cache(maxsize=1024)
def _compiled(text: str) -> tuple[Template, frozenset[str]]:
    try:
        tree = _JavaScriptRules().visit(_ENVIRONMENT.parse(re.sub(r"(\{%-?\s*)elseif\b", r"\1elif", text)))
        tree.set_environment(_ENVIRONMENT)
        names = frozenset(meta.find_undeclared_variables(tree)) - {"null", "undefined"}
        return _ENVIRONMENT.from_string(tree), names
    except (TemplateError, RecursionError, SyntaxError) as error:
        raise _problem(error) from None


def is_template(text: str) -> bool:
    return bool(re.search(r"\{[{%#]", text))


def with_plain_filters(text: str, own: Collection[str]) -> str:
    """The template with a built-in filter in place of each of the suite's ``own``, for parsing."""
    return re.sub(r"\|\s*(\w+)", lambda found: "|  string" if found[1] in own else found[0], text)


def variables_in(data: Any) -> set[str]:
    """The variables that a template names, or that the texts in JSON data do."""
    if isinstance(data, dict | list):
        return {
            name
            for each in (data.values() if isinstance(data, dict) else data)
            for name in variables_in(each)
        }
    return set(_compiled(data)[1]) if isinstance(data, str) and is_template(data) else set()


def render(data: Any, variables: Mapping[str, Any]) -> Any:
    """A template filled in, or JSON data with each of its texts filled in."""
    if isinstance(data, dict):
        return {key: render(each, variables) for key, each in data.items()}
    if isinstance(data, list):
        return [render(each, variables) for each in data]
    if not isinstance(data, str) or not is_template(data):
        return data
    template, names = _compiled(data)
    if "env" in names and "env" not in variables:
        raise NotCarried(tr("Its template reads an environment variable, whose value is not copied."))
    try:
        parts, length = [], 0
        for part in template.generate(
            {name: _as_in_js(variables[name]) for name in names & variables.keys()}
        ):
            check_length(length := length + len(part))
            parts.append(part)
        return "".join(parts)
    except (TemplateError, TypeError, ValueError, AttributeError, LookupError, ArithmeticError) as error:
        raise _problem(error) from None
