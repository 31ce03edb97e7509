"""The `status` command."""

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING

import typer

from ..core.wording import counted
from .console import JsonOption, print_json
from .session import open_session

if TYPE_CHECKING:
    from ..stages.status import Status
    from ..storage.funnel import CaseCounts, ThreadCounts

app = typer.Typer()


@app.command()
def status(as_json: JsonOption = False) -> None:
    """Show the funnel, the sources, the evidence, the releases and the scheduled jobs."""
    from ..stages.status import read_status

    with open_session() as (settings, database, _):
        found = read_status(settings, database)
    if as_json:
        print_json(found.model_dump(mode="json"))
        return
    print_funnel(found.threads, found.cases)
    _print_the_rest(found)


def print_funnel(threads: ThreadCounts, cases: CaseCounts) -> None:
    typer.echo(f"Threads   {threads.total:,}")
    _print_count("pending", threads.pending)
    _print_count("rejected", threads.rejected, threads.rejected_for)
    _print_count("set aside", threads.set_aside, threads.set_aside_for)
    _print_count("withdrawn", threads.withdrawn)
    _print_count("curated", threads.curated)
    typer.echo(f"Cases     {cases.total:,}")
    _print_count("accepted", cases.accepted)
    _print_count("flagged", cases.flagged, cases.flagged_for)
    _print_count("rejected", cases.rejected)
    _print_count("withdrawn", cases.withdrawn)


def _print_count(label: str, count: int, reasons: Mapping[str, int] | None = None) -> None:
    if count:
        why = ", ".join(f"{reason} {number:,}" for reason, number in (reasons or {}).items())
        typer.echo(f"  {count:>9,} {label}{f': {why}' if why else ''}")


def _print_jobs(found: Status) -> None:
    for job, schedule, run in ((one.job, one.schedule, one.last_run) for one in found.jobs):
        coming = f" Next: {schedule.next_at:%Y-%m-%d %H:%M} UTC." if schedule else ""
        last = f"{run.outcome}, begun {run.started_at:%Y-%m-%d %H:%M} UTC" if run else "has not run"
        typer.echo(f"Job       {job}: {last}.{coming}")
        if run and run.summary:
            typer.echo(textwrap.indent(run.summary, " " * 12))
    if not found.jobs:
        typer.echo("Jobs      none; `livemedbench serve` runs them on a schedule")
    if since := found.worker_missing_since:
        typer.echo(f"No worker has run since {since:%Y-%m-%d %H:%M} UTC. Start `livemedbench serve`.")


def _print_the_rest(found: Status) -> None:
    for source in found.sources:
        last = f"{source.last_success_at:%Y-%m-%d %H:%M} UTC" if source.last_success_at else "never"
        typer.echo(f"Source    {source.source}: last harvested {last}.")
        if source.problem:
            typer.echo(f"{'':12}The try at {source.last_run_at:%Y-%m-%d %H:%M} UTC failed: {source.problem}.")
    pubmed = "on" if found.evidence.pubmed_on else "off"
    typer.echo(f"Evidence  {counted(found.evidence.passages, 'passage')}; PubMed is {pubmed}")
    releases = ", ".join(f"{name} ({counted(cases, 'case')})" for name, cases in found.releases.items())
    typer.echo(f"Releases  {releases or 'none'}")
    _print_jobs(found)
    if not found.threads.total and not found.cases.total:
        typer.echo(
            "Nothing is stored yet. Run `livemedbench harvest`, or `livemedbench import threads FILE`."
        )
