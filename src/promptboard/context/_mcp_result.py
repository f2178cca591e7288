"""What the model reads of an MCP tool's result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from promptboard.prompts.contracts.extract import whole_json

if TYPE_CHECKING:
    from mcp import types


def result_value(result: types.CallToolResult) -> Any:
    """Structured content stays data, so that the guard reads its texts without JSON's escapes."""
    texts = [_text_of(each) for each in result.content]
    text, data = "\n".join(texts), result.structured_content
    if data is None:
        return text
    if not text:
        return data
    return text if _repeats(texts, data) else {"text": text, "structuredContent": data}


def _text_of(block: Any) -> str:
    """A tool's result is text, so an image or a sound is only named."""
    inner = getattr(block, "resource", block)
    text: str | None = getattr(inner, "text", None)
    return f"[{block.type}: {getattr(inner, 'uri', 'not shown')}]" if text is None else text


def _repeats(texts: list[str], data: Any) -> bool:
    """Whether the texts already hold the data, as MCP recommends for the sake of older clients."""
    values = [data]
    if isinstance(data, dict):
        # Servers wrap a value that is not an object, as in {"result": 5}.
        values += [data[key] for key in ("result", "content") if data.keys() == {key}]
    for value in values:
        if any(_represents(text, value) for text in texts):
            return True
        # The Python SDK gives each item of a list a block of its own.
        items = _flatten(value)
        if len(items) == len(texts) and all(map(_represents, texts, items)):
            return True
    return False


def _represents(text: str, value: Any) -> bool:
    return text == value or value in whole_json(text) or value == {"type": "text", "text": text}


def _flatten(value: Any) -> list[Any]:
    return [item for each in value for item in _flatten(each)] if isinstance(value, list) else [value]
