"""The child process that runs Python checks and backtracking patterns. It reads and writes lines of JSON."""

from __future__ import annotations

import importlib.util
import inspect
import json
import os
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

# JavaScript matches UTF-16 units, which UTF-8 can't hold, so surrogates move to the private use area.
_SHIFT = 0xE000 - 0xD800
_ESCAPE = re.compile(r"\\u([dD][89a-fA-F][0-9a-fA-F]{2})|\\.", re.DOTALL)


class _Context(dict[str, Any]):
    """It records each read of an unsupported part, since the function could catch an exception."""

    def __init__(self, parts: dict[str, Any], unsupported: list[str], read: list[str]) -> None:
        super().__init__(parts)
        self._unsupported, self._read = unsupported, read

    def __contains__(self, name: object) -> bool:
        found = super().__contains__(name)
        if not found and name in self._unsupported:
            self._read.append(str(name))
        return found

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        return super().__getitem__(name) if name in self else default


def _as_units(text: str) -> str:
    units = memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]
    return "".join(chr(each + _SHIFT if 0xD800 <= each < 0xE000 else each) for each in units)


def _search(pattern: str, text: str) -> bool:
    import regress

    pattern = _ESCAPE.sub(lambda m: chr(int(m[1], 16) + _SHIFT) if m[1] else m[0], pattern)
    return regress.Regex(_as_units(pattern)).find(_as_units(text)) is not None


@cache
def _module(file: str) -> Any:
    path = Path(file)
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location(f"{path.stem}_checks", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def _call(function: Callable[..., Any], output: Any, context: Any) -> Any:
    arguments = [output, context]
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        arguments = [output]
    if inspect.iscoroutine(result := function(*arguments)):
        import asyncio

        return asyncio.run(result)
    return result


def _answer(request: dict[str, Any], read: list[str]) -> Any:
    if "pattern" in request:
        return _search(request["pattern"], request["text"])
    function = getattr(_module(request["file"]), request["name"])
    if "arguments" in request:
        output, context = request["arguments"]
        return _call(function, output, _Context(context, request["unsupported"], read))
    try:
        inspect.signature(function).bind("output")
    except TypeError:
        inspect.signature(function).bind("output", "context")
    return None


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    # What a function prints or reads must not mix with these.
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for line in requests:
        request, read = json.loads(line), list[str]()
        try:
            value = _answer(request, read)
            # NumPy's numbers and bools have item().
            reply = json.dumps(
                {"value": value, "is_tuple": isinstance(value, tuple)}, default=lambda each: each.item()
            )
        except (Exception, SystemExit) as error:
            reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
        if read:
            reply = json.dumps({"unsupported": read[0]})
        print(f"\n{request['id']}{reply}", file=replies, flush=True)


if __name__ == "__main__":
    main()
