"""What was probably meant by a setting that does not exist."""

from collections import defaultdict
from difflib import get_close_matches
from typing import get_origin

from pydantic import BaseModel, ValidationError

from ..errors import describe_invalid
from .section import section_of


def describe_mistake(error: ValidationError, settings: type[BaseModel]) -> str:
    unknown = next((one["loc"] for one in error.errors() if one["type"] == "extra_forbidden"), None)
    if not unknown:
        return describe_invalid(error)
    said, name, places = f"There is no {'.'.join(map(str, unknown))}.", str(unknown[-1]), _places(settings)
    if name in places:
        return f"{said} `{name}` goes {' or '.join(places[name])}."
    for meant in get_close_matches(name.lower(), places, n=1, cutoff=0.75):
        return f"{said} Did you mean `{meant}`, {' or '.join(places[meant])}?"
    return said


def _places(settings: type[BaseModel]) -> dict[str, list[str]]:
    """Where in the file each name belongs."""
    places = defaultdict[str, list[str]](list)
    for name, field in settings.model_fields.items():
        if section := section_of(field):
            table = f"[{name}.NAME]" if get_origin(field.annotation) is dict else f"[{name}]"
            places[name].append(f"as the table {table}")
            for inner in section.model_fields:
                places[inner].append(f"under {table}")
        elif not field.exclude:
            places[name].append("at the top of the file, above every [table]")
    return places
