"""Users' JSON and JSONL files, read a value at a time."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from .errors import BadInputError
from .text_files import open_text, storable

MAX_VALUE_CHARACTERS = 128_000_000
# Tiny items take some fifty times their length in memory.
MAX_VALUE_MARKS = 5_000_000
MAX_DEPTH = 64
_BLOCK = 1 << 20
_SPACE = re.compile(r"[\s\ufeff]*")
_UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def read_json_values(path: Path, encoding: str | None = None) -> Iterator[tuple[int, Any]]:
    """The items of a top-level list, or the values of a JSONL file, each with the line it starts on.

    NaN and Infinity, which pandas writes for an empty cell, become None.
    """
    with open_text(path, encoding) as file:
        stream = _Stream(file, path.name)
        while stream.peek():
            if not stream.skip("["):
                yield stream.take()
                continue
            while not stream.skip("]"):
                yield stream.take()
                if not stream.skip(",") and stream.peek() != "]":
                    raise stream.invalid("a comma or the closing ] is missing")


class _Stream:
    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._text, self._at, self._line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not white space; empty at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._move_to(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def skip(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def take(self) -> tuple[int, Any]:
        self.peek()
        line = self._line
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if end < len(self._text) or not self._read_more():
                    if _needs_checking(self._text[self._at : end]):
                        value = _storable_value(value, MAX_DEPTH)
                    self._move_to(end)
                    return line, value
            except json.JSONDecodeError as error:
                # The block may end inside a string, an escape or a word such as `false`.
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if not (cut_short and self._read_more()):
                    self._move_to(error.pos)
                    raise self.invalid(error.msg.removesuffix(" starting at").lower()) from None
            except RecursionError:
                raise self.invalid(f"it is nested more than {MAX_DEPTH} deep") from None
            except ValueError:
                raise self.invalid("a number is too long") from None

    def invalid(self, cause: str) -> BadInputError:
        if self._text.startswith(("//", "/*", "#", "```"), self._at):
            cause = "remove the comment or code fence"
        return BadInputError(f"{self._name}, line {self._line}: not valid JSON ({cause}).")

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        marks = sum(self._text.count(mark, self._at) for mark in ",[{")
        if held >= MAX_VALUE_CHARACTERS or marks > MAX_VALUE_MARKS:
            raise BadInputError(
                f"{self._name}, line {self._line}: one value is over {MAX_VALUE_CHARACTERS:,} characters, "
                f"or has over {MAX_VALUE_MARKS:,} commas and brackets. "
                "Save the records as a plain list, or one a line."
            )
        # Doubling keeps the repeated parsing of a long value linear.
        more = self._file.read(min(max(_BLOCK, held), MAX_VALUE_CHARACTERS - held))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


def _needs_checking(raw: str) -> bool:
    """Walking through a value takes longer than parsing it."""
    may_be_deep = raw.count("[") + raw.count("{") > MAX_DEPTH
    return may_be_deep or "\0" in raw or _UNSTORABLE_ESCAPE.search(raw) is not None


def _storable_value(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return storable(value)
    if depth < 0:
        raise RecursionError
    if isinstance(value, list):
        return [_storable_value(item, depth - 1) for item in value]
    if isinstance(value, dict):
        return {storable(key): _storable_value(item, depth - 1) for key, item in value.items()}
    return value
