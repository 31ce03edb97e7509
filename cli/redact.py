"""The redact command."""

import io
import re
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from ..core.wording import counted
from .console import tell

app = typer.Typer()

# A terminal's code for a colour, the cursor or a character set ends in a letter, which would join the next
# word and hide an identifier.
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[@-~]|\([0-~])")


@app.command()
def redact(
    encoding: Annotated[str, typer.Option(help="The input's encoding, such as gb18030 or utf-16.")] = "utf-8",
) -> None:
    """De-identify standard input, line for line. Needs no endpoint and no database."""
    from ..harvest.deidentify import redact_lines

    if sys.stdin.isatty():
        tell("Type or paste text, and end with Ctrl-D.")
    lines = 0
    for line in redact_lines(_read_lines(encoding)):
        sys.stdout.write(line)
        sys.stdout.flush()
        lines += 1
    tell(f"De-identified {counted(lines, 'line')}.")


def _read_lines(encoding: str) -> Iterator[str]:
    from ..core.errors import BadInputError
    from ..core.limits import bounded_lines

    assert isinstance(sys.stdin, io.TextIOWrapper)
    try:
        sys.stdin.reconfigure(encoding=encoding, errors="strict", newline="")
    except LookupError:
        raise BadInputError(f"--encoding: there is no text encoding called {encoding!r}.") from None
    wrong = BadInputError(
        f"The input is not {encoding} text. Name its encoding, as in --encoding gb18030 or utf-16."
    )
    try:
        for line in bounded_lines(sys.stdin, "The input"):
            # UTF-16 can pass for UTF-8 with a NUL after each letter, which would hide every identifier.
            if "\0" in line:
                raise wrong
            yield _TERMINAL_CODE.sub("", line.removeprefix("\ufeff"))
    except UnicodeError:
        raise wrong from None
