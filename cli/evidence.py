"""The `evidence` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.wording import counted
from .console import JsonOption, print_json, tell
from .session import open_session

if TYPE_CHECKING:
    from ..core.passages import Passage
    from ..stages.evidence import Added

app = typer.Typer(help="Manage the evidence that advice is checked against.", no_args_is_help=True)


@app.command()
def add(
    paths: Annotated[list[Path], typer.Argument(help="Files, folders, or zip, tar and gz archives.")],
    as_json: JsonOption = False,
) -> None:
    """Add to the library: MedlinePlus, MedQuAD, PubMed, JATS, BITS, JSONL, PDF, HTML, Markdown or text."""
    from ..stages.evidence import add_evidence

    with open_session() as (settings, database, progress):
        added = add_evidence(settings, database, paths, progress)
    _report(added, as_json)


@app.command()
def fetch(as_json: JsonOption = False) -> None:
    """Download MedlinePlus's health topics into the library, or bring them up to date."""
    from ..stages.evidence import fetch_medlineplus

    with open_session() as (settings, database, progress):
        added = fetch_medlineplus(settings, database, progress)
    _report(added, as_json)


@app.command("list")
def list_sources(as_json: JsonOption = False) -> None:
    """Show what the library holds, and whether PubMed is on."""
    from ..stages.evidence_summary import summarise_evidence

    with open_session() as (settings, database, _):
        summary = summarise_evidence(settings, database)
    if as_json:
        print_json(summary.model_dump())
        return
    for size in summary.sources:
        typer.echo(
            f"{size.source}: {counted(size.passages, 'passage')} in {counted(size.documents, 'document')}"
        )
    pubmed = "on" if summary.pubmed_on else f"off because {summary.pubmed_problem}"
    tell(f"The library holds {counted(summary.passages, 'passage')}. PubMed is {pubmed}.")


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(help="A piece of advice, in English or Chinese.")],
    limit: Annotated[int, typer.Option(min=1, max=100, help="The most passages to show.")] = 5,
    keyword: Annotated[list[str] | None, typer.Option(help="An English clinical term. Repeatable.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the passages that the Validator would be given."""
    import asyncio

    from ..stages.evidence import open_library

    with open_session() as (settings, database, progress):

        async def find() -> list[Passage]:
            async with open_library(settings, database, progress) as library:
                return await library.search(" ".join(words), limit, keyword or ())

        passages = asyncio.run(find())
    if as_json:
        print_json([passage.model_dump() for passage in passages])
        return
    for number, passage in enumerate(passages, 1):
        where = ", ".join(filter(None, [passage.source, passage.url]))
        typer.echo(f"{number}. {passage.title} ({where})\n   {passage.text}\n")
    tell(f"Found {counted(len(passages), 'passage')}.")


@app.command()
def remove(
    name: Annotated[str, typer.Argument(help="A source that `list` shows, or the path of your own files.")],
) -> None:
    """Remove documents from the library. Cases keep the passages that they cite."""
    from ..stages.evidence import remove_evidence

    with open_session() as (settings, database, progress):
        removed = remove_evidence(settings, database, name, progress)
    tell(f"Removed {counted(removed, 'document')}.")


def _report(added: Added, as_json: bool) -> None:
    if as_json:
        print_json(added.model_dump())
        return
    documents = f"{added.new:,} new, {added.replaced:,} replaced, {added.unchanged:,} already there"
    removed = f", {added.removed:,} removed" if added.removed else ""
    skipped = f" Skipped {counted(added.skipped, 'file')} with no evidence." if added.skipped else ""
    tell(f"Added {counted(added.passages, 'passage')}. Documents: {documents}{removed}.{skipped}")
