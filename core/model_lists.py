"""Reading an endpoint's list of models."""

from typing import Any

from .errors import UnavailableError

_LONGEST_ID = 200


def entries_in(page: Any) -> dict[str, dict[str, Any]]:
    """By id. Together sends a bare array, and Ollama a null when it has no model."""
    entries = (page["data"] or []) if isinstance(page, dict) and "data" in page else page
    if isinstance(entries, list):
        usable = {
            entry["id"]: entry for entry in entries if isinstance(entry, dict) and _is_id(entry.get("id"))
        }
        if usable or not entries:
            return usable
    raise UnavailableError("the reply is not a list of models")


def _is_id(value: Any) -> bool:
    return (
        isinstance(value, str) and 0 < len(value.strip()) == len(value) <= _LONGEST_ID and value.isprintable()
    )
