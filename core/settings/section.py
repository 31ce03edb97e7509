"""The base of every table in the settings file."""

from typing import get_args

from pydantic import BaseModel, ConfigDict
from pydantic.fields import FieldInfo


class Section(BaseModel):
    """A field's docstring becomes its comment in the file that `init` writes."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def section_of(field: FieldInfo) -> type[BaseModel] | None:
    """The table that a field of the settings stands for, if it is one."""
    candidates = (field.annotation, *get_args(field.annotation))
    return next((c for c in candidates if isinstance(c, type) and issubclass(c, BaseModel)), None)
