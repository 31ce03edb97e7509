"""The commented settings file, generated from the settings' own definitions."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple, get_origin

import tomlkit
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from . import Settings
from .section import section_of

_HEADER = """\
# LiveMedBench's settings. A line that starts with "# name =" shows the default; uncomment it to change it.
# The environment overrides this file: LIVEMEDBENCH_MODEL, LIVEMEDBENCH_BUDGET__MONTHLY_DOLLARS and so on.
"""


class Setting(NamedTuple):
    name: str
    meaning: str
    # As TOML.
    default: str | None
    required: bool


class Table(NamedTuple):
    name: str
    summary: str
    # Whether there is one for each name that the user chooses, as in [models.NAME].
    repeats: bool
    settings: list[Setting]


def list_settings(section: type[BaseModel] = Settings) -> list[Setting]:
    meanings = dict(_docstrings(section))
    return [
        Setting(name, field.description or meanings[name], _default(field), field.is_required())
        for name, field in section.model_fields.items()
        if not (field.exclude or section_of(field))
    ]


def list_tables() -> list[Table]:
    return [
        Table(
            name,
            summary=(section.__doc__ or "").partition("\n")[0],
            repeats=get_origin(field.annotation) is dict,
            settings=list_settings(section),
        )
        for name, field in Settings.model_fields.items()
        if (section := section_of(field))
    ]


def render_settings(chosen: Mapping[str, Any]) -> str:
    """Every setting with its meaning. Those in `chosen` are set, and the rest are comments."""
    lines = [_HEADER, *_commented(list_settings(), chosen)]
    for name, summary, repeats, settings in list_tables():
        if repeats:
            lines += ["", f"# {summary}", f"# [{name}.NAME]", *_commented(settings, {})]
            for key, values in chosen.get(name, {}).items():
                lines += ["", f"[{name}.{tomlkit.key(key).as_string()}]"]
                lines += [f"{setting} = {_as_toml(value)}" for setting, value in values.items()]
        else:
            lines += ["", f"# {summary}", f"[{name}]", *_commented(settings, chosen.get(name, {}))]
    return "\n".join(lines) + "\n"


def _docstrings(section: type[BaseModel]) -> Iterator[tuple[str, str]]:
    """pydantic can read these too, but would do it at the start of every command."""
    for pair in pairwise(ast.iter_child_nodes(ast.parse(inspect.getsource(section)).body[0])):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                yield name, " ".join(text.split())


def _default(field: FieldInfo) -> str | None:
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    return None if default is None else _as_toml(default)


def _commented(settings: list[Setting], chosen: Mapping[str, Any]) -> Iterator[str]:
    for name, meaning, default, _ in settings:
        yield f"## {meaning}"
        yield (
            f"{name} = {_as_toml(chosen[name])}" if name in chosen else f"# {name} = {default or ''}".strip()
        )


def _as_toml(value: Any) -> str:
    # An array keeps a nested table on one line.
    holder = tomlkit.array()
    holder.append(to_jsonable_python(value))
    return holder.as_string()[1:-1]
