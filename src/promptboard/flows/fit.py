"""Whether every value of one type is a value of another."""

from __future__ import annotations

import inspect
import types
from functools import partial
from typing import Annotated, Any, Literal, NotRequired, Required, TypeVar, Union, get_args, get_origin

from typing_extensions import is_typeddict


def fits(given: Any, wanted: Any, assumed: tuple[tuple[Any, Any], ...] = ()) -> bool:
    """``Any`` fits both ways, as in a type checker. The value is still validated on each call."""
    given, wanted = _unwrap(given), _unwrap(wanted)
    if given == wanted or Any in (given, wanted) or wanted is object or (given, wanted) in assumed:
        return True
    # A type may contain itself.
    inner = partial(fits, assumed=(*assumed, (given, wanted)))
    if _is_union(given):
        return all(inner(each, wanted) for each in get_args(given))
    if get_origin(given) is Literal:
        return all(_accepts(wanted, each) for each in get_args(given))
    if _is_union(wanted):
        return any(inner(given, each) for each in get_args(wanted))
    kind, wanted_kind = get_origin(given) or given, get_origin(wanted) or wanted
    if not isinstance(kind, type) or not isinstance(wanted_kind, type):
        return False
    if is_typeddict(wanted_kind):
        own = kind.__annotations__ if is_typeddict(kind) else {}
        return all(key in own and inner(own[key], each) for key, each in wanted_kind.__annotations__.items())
    if not (issubclass(kind, wanted_kind) or (kind, wanted_kind) == (int, float)):
        return False
    items, wanted_items = ([each for each in get_args(hint) if each is not ...] for hint in (given, wanted))
    if kind is tuple and len(wanted_items) == 1:
        wanted_items *= len(items)
    return all(map(inner, items, wanted_items))


def type_name(hint: Any) -> str:
    return inspect.formatannotation(_unwrap(hint))


def _accepts(wanted: Any, value: Any) -> bool:
    wanted = _unwrap(wanted)
    if _is_union(wanted):
        return any(_accepts(each, value) for each in get_args(wanted))
    return value in get_args(wanted) if get_origin(wanted) is Literal else fits(type(value), wanted)


def _unwrap(hint: Any) -> Any:
    if get_origin(hint) in (Annotated, Required, NotRequired):
        return _unwrap(get_args(hint)[0])
    if isinstance(hint, TypeVar):
        return Any
    # A `type` alias and a NewType.
    for inner in ("__value__", "__supertype__"):
        if hasattr(hint, inner):
            return _unwrap(getattr(hint, inner))
    return type(None) if hint is None else hint


def _is_union(hint: Any) -> bool:
    return get_origin(hint) in (Union, types.UnionType)
