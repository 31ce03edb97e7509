"""Finding the one JSON object that a model meant as its reply."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from ..core.errors import describe_invalid

_PADDING = " \t\r\n\ufeff\u200b\u200c\u200d\u2060"
_FENCE = re.compile(r"\A```[a-z]*|```\Z", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')
_ESCAPED_NUL = re.compile(r"(\\\\)|\\u0000")
# What quoting, escaping or numbering the sentences may add to a text.
_LAYOUT = re.compile(r"^ ?\w?\d+[.:)|]|\[\w?\d+\]|\\n|[\s\\]", re.MULTILINE)
# Each false start costs a pass over the text.
_MOST_OBJECTS = 200


class WrongShapeError(ValueError):
    """The reply breaks the schema's structure, which an endpoint that enforced it would not allow."""


def extract[Shape: BaseModel](text: str, shape: type[Shape], messages: Sequence[Mapping[str, str]]) -> Shape:
    """Raises ValueError, in words that the model can act on, unless exactly one valid object is its own."""
    text = _FENCE.sub("", text.strip(_PADDING)).strip(_PADDING)
    found = dict(_objects(text))
    if text not in found and text != "{}":
        # Among prose, an object that the prompt holds is the graded text speaking, not the model.
        prompt = "".join(_bare(message["content"]) for message in messages if message["role"] == "user")
        fields = {field.alias or name for name, field in shape.model_fields.items()}
        own = {
            json.dumps(value, sort_keys=True): source
            for source, value in found.items()
            if ("root" in fields or fields & value.keys())
            and not any(_bare(form) in prompt for form in (source, json.dumps(value, ensure_ascii=False)))
        }
        if not own:
            raise WrongShapeError("it holds no JSON object of its own with the fields asked for")
        if len(own) > 1:
            raise WrongShapeError("it holds several JSON objects that disagree")
        [text] = own.values()
    try:
        return shape.model_validate_json(_ESCAPED_NUL.sub(r"\1", text), strict=True)
    except ValidationError as error:
        structural = any(problem["type"].endswith(("missing", "_type")) for problem in error.errors())
        raise (WrongShapeError if structural else ValueError)(describe_invalid(error)) from None


def _bare(text: str) -> str:
    return _LAYOUT.sub("", text).casefold()


def _objects(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    position = 0
    for _ in range(_MOST_OBJECTS):
        if not (start := _OBJECT_START.search(text, position)):
            return
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            # What lies inside a broken object is a fragment or a quotation, never the reply.
            position = max(error.pos, start.end())
        except RecursionError:
            raise WrongShapeError("it is nested too deeply") from None
        else:
            yield text[start.start() : position], value
    raise WrongShapeError("it holds too many JSON objects")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(value := dict(pairs)) < len(pairs):
        raise ValueError("it gives the same key twice")
    return value


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=_no_constant)
