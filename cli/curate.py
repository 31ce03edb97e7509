"""The `curate` command."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..core.wording import counted
from .console import JsonOption, print_json
from .session import open_session

if TYPE_CHECKING:
    from ..stages.curate import CurationSummary

app = typer.Typer()


@app.command()
def curate(
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after this many threads.")] = None,
    source: Annotated[list[str] | None, typer.Option(help="Only this source's threads.")] = None,
    language: Annotated[Literal["en", "zh"] | None, typer.Option(help="Only this language.")] = None,
    thread: Annotated[list[int] | None, typer.Option(help="Only this thread number.")] = None,
    case: Annotated[list[str] | None, typer.Option(help="With --redo: only this case.")] = None,
    outcome: Annotated[
        Literal["accepted", "flagged", "rejected"] | None,
        typer.Option(help="With --redo: only this outcome."),
    ] = None,
    redo: Annotated[
        Literal["screener", "validator", "controller", "rubric"] | None,
        typer.Option(
            help="Decide curated threads again, from this stage on. Changed cases get a new version."
        ),
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Call the models, but store no decision.")
    ] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Include the threads that were set aside.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Turn pending threads into cases with rubrics, newest first."""
    import asyncio

    from ..core.errors import BadInputError, IncompleteError
    from ..stages.curate import curate as curate_threads
    from ..storage.curation import ThreadSelection, require_known, return_set_aside

    if (case or outcome) and not redo:
        raise BadInputError("--case and --outcome choose among decided threads, so they need --redo.")
    if retry and (redo or preview):
        raise BadInputError("--retry cannot be combined with --redo or --preview.")
    selection = ThreadSelection(
        sources=tuple(source or ()),
        language=language,
        thread_ids=tuple(thread or ()),
        case_ids=tuple(case or ()),
        statuses=(outcome,) if outcome else (),
    )
    with open_session() as (settings, database, progress):
        database.call(require_known, selection)
        if retry:
            database.call(return_set_aside, selection)
        summary = asyncio.run(
            curate_threads(
                settings, database, selection, limit=limit, redo=redo, preview=preview, progress=progress
            )
        )
    if as_json:
        print_json(vars(summary) | {"changes": [change._asdict() for change in summary.changes]})
    else:
        _print_summary(summary, preview)
    if summary.failures:
        cause = summary.failures.most_common(1)[0][0]
        aside = f" {summary.set_aside} set aside, for `curate --retry`." if summary.set_aside else ""
        raise IncompleteError(f"{counted(summary.failures.total(), 'thread')} not decided. {cause}{aside}")


def _print_summary(summary: CurationSummary, preview: bool) -> None:
    if not summary.decided and not summary.failures:
        typer.echo("No threads to curate.")
        return
    for change in summary.changes:
        reasons = f" ({', '.join(change.reasons)})" if change.reasons else ""
        version = ", new version" if change.rewritten else ""
        typer.echo(f"Thread {change.thread_id}: {change.before} -> {change.after}{reasons}{version}")
    cost = f" (${summary.cost:.2f})" if summary.cost else ""
    typer.echo(
        f"Curated {counted(summary.decided, 'thread')} in {counted(summary.calls, 'model call')}{cost}: "
        f"{summary.accepted} accepted, {summary.flagged} flagged, {summary.rejected} rejected."
    )
    _print_reasons("Flagged", summary.flags)
    _print_reasons("Rejected", summary.rejections)
    if summary.flags["no_evidence"] > summary.decided / 2:
        typer.echo(
            "Most had no evidence. Add some with `evidence fetch` or `evidence add`, "
            "then run `curate --redo validator --outcome flagged`."
        )
    if preview:
        typer.echo("This was a preview: no decision was stored. Applying it repeats none of these calls.")


def _print_reasons(outcome: str, reasons: Counter[str]) -> None:
    if reasons:
        typer.echo(f"  {outcome} for: " + ", ".join(f"{reason} {n}" for reason, n in reasons.most_common()))
