"""The `withdraw` command."""

from typing import Annotated

import typer

from ..core.wording import counted
from .console import JsonOption, print_json, tell
from .session import open_session

app = typer.Typer()


@app.command()
def withdraw(
    target: Annotated[str, typer.Argument(metavar="CASE_OR_URL", help="A case's id, or a thread's address.")],
    as_json: JsonOption = False,
) -> None:
    """Erase a case and its thread for good, and correct the releases that held it."""
    from ..stages.releases.withdraw import withdraw as erase

    with open_session() as (settings, database, progress):
        done = erase(settings, database, target, progress)
    if as_json:
        print_json(done.model_dump())
        return
    for old, new in done.corrected.items():
        typer.echo(f"{old} is corrected by {new}: livemedbench release cut {new} --out DIR")
    for copy in done.copies:
        place = f"{copy.machine}:{copy.location}" if copy.machine else copy.location
        if copy.kind == "backup":
            typer.echo(f"May be in the backup {place}")
        elif copy.kind == "report":
            typer.echo(f"{'Erased from' if copy.erased else 'Could not reach'} the report {place}")
        elif copy.kind == "sheet":
            typer.echo(f"In the rating sheet of {place}")
        elif copy.kind == "hub":
            typer.echo(f"On the Hub: {place}, {copy.release}, revision {copy.revision or 'unconfirmed'}")
        elif copy.missing:
            typer.echo(f"{copy.release} is not in {place} here. If it was moved, delete it there.")
        else:
            for name in copy.files:
                typer.echo(f"{'Erased' if copy.erased else 'Still in'} {place}/{name}")
    tell(f"Withdrew {counted(len(done.case_ids), 'case')} and {counted(done.threads, 'thread')}.")
    if machines := sorted({copy.machine for copy in done.copies if copy.machine}):
        tell(
            f"Run `livemedbench status` on {', '.join(machines)}, unless `serve` runs there. "
            "That erases the reports' text, and the releases in the data folder."
        )
    if any(not (copy.erased or copy.missing) for copy in done.copies):
        tell("Delete the copies above that are not erased, and any copies made of them.")
    if any(copy.kind == "hub" for copy in done.copies):
        tell("The Hub keeps old revisions until they are purged.")
