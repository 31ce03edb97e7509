"""The `import threads` command."""

from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..core.wording import counted
from .console import JsonOption, print_json
from .session import open_session

app = typer.Typer()


@app.command()
def threads(
    file: Annotated[Path, typer.Argument(help="JSON, JSONL, CSV, TSV or xlsx.", exists=True, dir_okay=False)],
    source: Annotated[str, typer.Option(metavar="NAME", help="Where the threads come from.")],
    posted: Annotated[
        str | None, typer.Option(metavar="DATE", help="The date to assume for threads that have none.")
    ] = None,
    answers_verified: Annotated[
        bool, typer.Option("--answers-verified", help="Verified physicians wrote the answers.")
    ] = False,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=NAME", help="Map a column, as in question=Complaint. Can be repeated."),
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read dates such as 01/02/2024.")
    ] = None,
    timezone: Annotated[
        str, typer.Option(metavar="ZONE", help="The zone of times that name none, such as Asia/Shanghai.")
    ] = "UTC",
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The file's encoding, if it is not recognised.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Import threads, filtered and de-identified like harvested ones."""
    from ..core.dates import parse_moment
    from ..harvest.thread_rows import ImportOptions
    from ..stages.import_threads import import_threads

    assumed = None if posted is None else parse_moment(posted, order=date_order)
    if assumed and (assumed - datetime.now(UTC)).days > 0:
        raise typer.BadParameter(f"{assumed.date()} is in the future.", param_hint="--posted")
    columns = dict(map(_field_and_column, column or []))
    options = ImportOptions(
        source.strip(), assumed, answers_verified, columns, date_order, _zone(timezone), encoding
    )
    with open_session() as (settings, database, progress):
        summary = import_threads(settings, database, file, options, progress)
    if as_json:
        print_json(summary.model_dump())
        return
    typer.echo(
        f"Read {counted(summary.read, 'thread')} ({summary.new:,} new): "
        f"kept {summary.kept:,}, rejected {summary.read - summary.kept:,}."
    )
    for reason, number in summary.rejected.items():
        typer.echo(f"  {number:>7,}  {reason}")


def _field_and_column(mapping: str) -> tuple[str, str]:
    field, equals, column = mapping.partition("=")
    if not equals:
        raise typer.BadParameter("write FIELD=NAME, as in question=Complaint.", param_hint="--column")
    return field.strip().lower(), column.strip()


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except LookupError, ValueError, OSError:
        raise typer.BadParameter("name a zone such as Asia/Shanghai.", param_hint="--timezone") from None
