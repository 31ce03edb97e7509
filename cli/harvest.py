"""The `harvest` and `parse` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from ..core.taxonomy import AdapterName
from ..core.wording import counted
from .console import JsonOption, print_json, tell
from .session import open_session

if TYPE_CHECKING:
    from ..stages.crawl.sources import SourceSummary

app = typer.Typer()


@app.command()
def harvest(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[SOURCE]...", help="Default: every enabled source.")
    ] = None,
    reparse: Annotated[
        bool, typer.Option("--reparse", help="Read the kept pages again; fetch nothing.")
    ] = False,
    full: Annotated[
        bool, typer.Option("--full", help="Forget past progress and read every board again.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Fetch what is new on the forums."""
    import asyncio

    from ..core.errors import BadInputError, IncompleteError
    from ..stages.crawl import sources as stage

    if reparse and full:
        raise BadInputError("--reparse fetches nothing and --full fetches everything: choose one.")
    with open_session() as (settings, database, progress):
        summary = asyncio.run(
            stage.reparse(settings, database, sources or (), progress)
            if reparse
            else stage.harvest(settings, database, sources or (), progress, full=full)
        )
    if as_json:
        print_json({"new": summary.new, "kept": summary.kept, **summary.model_dump()})
    for source in summary.sources:
        tell(_described(source))
        for note in source.notes:
            tell(f"  Note: {note}.")
    if summary.problems:
        listed = "".join(f"\n  {problem}." for problem in summary.problems)
        raise IncompleteError(f"The harvest is incomplete; what was read is stored.{listed}")


def _described(source: SourceSummary) -> str:
    head = f"{source.name}{' (incomplete)' if source.problems else ''}"
    rejected = ", ".join(f"{reason} {count:,}" for reason, count in source.rejected.items())
    return (
        f"{head}: read {counted(source.read, 'thread')} in {counted(source.requests, 'request')}; "
        f"{source.new:,} new, {source.kept:,} kept for curation{rejected and f'; rejected: {rejected}'}."
    )


@app.command()
def parse(
    adapter: Annotated[str, typer.Argument(help=f"{', '.join(get_args(AdapterName))}, or a source's name.")],
    file: Annotated[Path, typer.Argument(help="A thread's saved page.")],
    _: JsonOption = True,
) -> None:
    """Print one saved page as a thread, in JSON. It is not de-identified, and nothing is stored."""
    import asyncio

    from ..core.settings import load_settings
    from ..harvest.saved import read_saved_page

    print_json(asyncio.run(read_saved_page(load_settings(), adapter, file)).model_dump(mode="json"))
