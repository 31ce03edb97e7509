"""The `livemedbench` command."""

import errno
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from ..core.interpreter import tune_interpreter
from . import (
    accounts,
    alerts,
    calibrate,
    curate,
    db,
    demo,
    evaluate,
    evidence,
    harvest,
    import_cases,
    import_threads,
    models,
    redact,
    release,
    report,
    scripts,
    serve,
    setup,
    status,
    withdraw,
)
from .console import tell

app = typer.Typer(
    help="A live medical benchmark: harvest forums, curate cases, cut releases and evaluate models.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
importing = typer.Typer(help="Bring in threads or finished cases from files.", no_args_is_help=True)
importing.add_typer(import_threads.app)
importing.add_typer(import_cases.app)

for module in (demo, setup, harvest, redact, curate, status, evaluate, report, scripts, calibrate, withdraw):
    app.add_typer(module.app)
app.add_typer(importing, name="import")
app.add_typer(evidence.app, name="evidence")
app.add_typer(release.app, name="release")
app.add_typer(models.app, name="models")
app.add_typer(accounts.app, name="accounts")
app.add_typer(serve.app)
app.add_typer(alerts.app, name="alerts")
app.add_typer(db.app, name="db")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"LiveMedBench {version('livemedbench')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Make room, then run the command again."),
    **dict.fromkeys((errno.EACCES, errno.EROFS), "Give this user access to it, or choose another place."),
}


def _explained(error: Exception) -> str:
    if not (isinstance(error, OSError) and error.errno and error.strerror):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror}. {_REMEDIES.get(error.errno, '')}".strip()


def _with_lack_of_room(said: str) -> str:
    """Postgres and Prefect fail in many ways on a full disk, and few of them name it."""
    from ..core.drafts import lack_of_room
    from ..core.settings import data_folder

    remedy = lack_of_room(data_folder()) or (_REMEDIES[errno.ENOSPC] if "No space left" in said else "")
    return said if "Make room" in said else f"{said}\n{remedy}".strip()


def main(arguments: Sequence[str] | None = None) -> None:
    tune_interpreter()
    # We use none, and looking for them reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Chinese text must survive any locale.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(arguments, prog_name="livemedbench")
    except Exception as error:
        from ..core.errors import BadInputError, LiveMedBenchError, first_error

        error = first_error(error)
        is_known = isinstance(error, LiveMedBenchError | OSError)
        said = _explained(error) if is_known else ""
        if not isinstance(error, BadInputError | OSError):
            said = _with_lack_of_room(said)
        if not (is_known or said):
            raise
        tell(f"Error: {said}")
        sys.exit(1)
