"""An image as an argument."""

from __future__ import annotations

import base64
import hashlib
import os
from pathlib import Path
from typing import Any

from pydantic_core import core_schema

from promptboard.core.foreign_messages import describe_os_error
from promptboard.core.i18n import tr
from promptboard.core.messages import Picture
from promptboard.errors import ArgumentError

MAX_BYTES = 20_000_000
# The characters of a data: URL before its data.
_MAX_HEADER = 1000
# The formats that every provider takes, by how their files start.
_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


class Image:
    """A PNG, JPEG, GIF or WebP image: its bytes, its ``Path``, or a URL for the provider to fetch.

    Text is never read as a path, so that a web user can't name one of your files.
    """

    def __init__(self, source: bytes | os.PathLike[str] | str) -> None:
        if isinstance(source, str):
            if not source.startswith(("https://", "http://", "data:image/")):
                raise ArgumentError(
                    tr(
                        "{source!r} is not the URL of an image. For a file, pass Image(Path(...)).",
                        source=source[:60],
                    )
                )
            if _size_of(source) > MAX_BYTES:
                raise _not_an_image()
            self._picture = Picture(source)
            return
        if not isinstance(source, bytes):
            try:
                with Path(source).open("rb") as file:
                    source = file.read(MAX_BYTES + 1)
            except OSError as error:
                raise ArgumentError(
                    tr(
                        "The image {filename} can't be read: {reason}.",
                        filename=error.filename,
                        reason=describe_os_error(error),
                    )
                ) from None
        kind = next((name for start, name in _TYPES.items() if source.startswith(start)), None)
        if kind is None or (kind == "webp" and source[8:12] != b"WEBP") or len(source) > MAX_BYTES:
            raise _not_an_image()
        self._picture = Picture(f"data:image/{kind};base64,{base64.b64encode(source).decode()}")

    def __repr__(self) -> str:
        return f"(image {hashlib.sha256(self._picture.url.encode()).hexdigest()[:12]})"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.is_instance_schema(cls)

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: Any) -> dict[str, str]:
        return {"type": "image"}


def _size_of(url: str) -> int:
    """The bytes that a URL holds. In base64, four characters stand for three."""
    header, marker, data = url.partition(";base64,")
    if not (marker and url.startswith("data:") and len(header) <= _MAX_HEADER):
        return len(url)
    return len(data.removesuffix("=").removesuffix("=")) * 3 // 4


def _not_an_image() -> ArgumentError:
    return ArgumentError(
        tr("An image must be PNG, JPEG, GIF or WebP, of at most {limit} MB.", limit=MAX_BYTES // 10**6)
    )


def picture_of(image: Image) -> Picture:
    return image._picture


def with_images_numbered(value: Any, found: list[Picture]) -> Any:
    """The value with a numbered mark for each image in it, which is appended to ``found``."""
    if isinstance(value, Image):
        found.append(value._picture)
        return f"(image {len(found)})"
    if type(value) in (list, tuple):
        return [with_images_numbered(each, found) for each in value]
    if type(value) is dict:
        return {key: with_images_numbered(each, found) for key, each in value.items()}
    return value
