"""JSON from a site, in which any field may be missing or of another type."""

import json
from typing import Any

from .markup import one_line

_DECODER = json.JSONDecoder(strict=False)


def decode_json(text: str) -> Any:
    """The value that the text begins with, or None."""
    try:
        return _DECODER.raw_decode(text.lstrip())[0]
    except ValueError, RecursionError:
        return None


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def many(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in many(value) if isinstance(item, dict)]


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def names(*values: Any) -> tuple[str, ...]:
    """Short texts, whether each is given as itself or as an object with a name."""
    items = (each for value in values for item in many(value) for each in many(at(item, "name") or item))
    found = (one_line(str(item)) for item in items if type(item) in (str, int, float))
    return tuple(dict.fromkeys(filter(None, found)))


def name(*values: Any) -> str:
    return next(iter(names(*values)), "")
