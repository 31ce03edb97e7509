"""The `report` and `root-causes` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.wording import counted
from . import run_options as run
from .console import JsonOption, print_json, show_progress, tell
from .option_groups import with_groups
from .session import open_session

if TYPE_CHECKING:
    from ..stages.report import ReportSummary

app = typer.Typer()

_Release = Annotated[
    str | None, typer.Option(help="A release's name. Without one, the newest that has results.")
]
_Judges = Annotated[
    list[str] | None,
    typer.Option(
        "--judge-model", help="Whose verdicts, if not the judge of most models. Repeat for a panel."
    ),
]


@app.command()
@with_groups
def report(
    *,
    out: Annotated[Path, typer.Option(help="The folder for the site. Other files in it are left alone.")],
    release: _Release = None,
    rubric_file: Annotated[Path | None, typer.Option(help="With --evaluation-dir: the cases.")] = None,
    evaluation_dir: Annotated[
        Path | None, typer.Option(help="Report on this folder of verdict files, with no database.")
    ] = None,
    response_dir: Annotated[
        Path | None, typer.Option(help="With --evaluation-dir: response files, for lengths and text.")
    ] = None,
    judge: _Judges = None,
    clip: run.Clip = "case",
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Include cases, responses and quotes. Not for publishing.")
    ] = False,
    min_fresh: Annotated[
        int, typer.Option(min=1, help="A model with fewer cases after its cutoff is provisional.")
    ] = 100,
    cases: run.Cases,
    max_cases: run.MaxCases = None,
    as_json: JsonOption = False,
) -> None:
    """Write the leaderboard as a static site, with CSV and JSON."""
    from ..core.errors import BadInputError
    from ..core.results import Scope
    from ..core.settings import load_settings
    from ..stages.report import Presentation, write_file_report, write_report

    scope = Scope(selection=cases.selection(max_cases), judges=tuple(judge or ()), clip=clip)
    presentation = Presentation(with_text=with_text, least_fresh=min_fresh)
    if not (rubric_file or evaluation_dir or response_dir):
        with open_session() as (settings, database, progress):
            summary = write_report(
                settings, database, out, release, scope=scope, presentation=presentation, progress=progress
            )
    elif rubric_file and evaluation_dir and not release:
        with show_progress() as progress:
            summary = write_file_report(
                *(load_settings(), rubric_file, evaluation_dir, out, response_dir),
                scope=scope,
                presentation=presentation,
                progress=progress,
            )
    else:
        raise BadInputError(
            "A report on files needs both --rubric-file and --evaluation-dir, and no --release."
        )
    if as_json:
        print_json(summary.model_dump(mode="json"))
    else:
        _print_summary(summary)


def _print_summary(summary: ReportSummary) -> None:
    table = summary.whole
    window = f" posted {table.first_day} to {table.last_day}" if table.first_day else ""
    cases = counted(table.cases, "case")
    typer.echo(f"{summary.release}: {cases}{window}; judge {summary.judge}; clip {summary.clip}")
    width = max(len(row.model) for row in table.rows)
    for row in table.rows:
        rank = f"{row.rank}" if row.rank == row.worst_rank else f"{row.rank}-{row.worst_rank}"
        score = row.score
        typer.echo(f"{rank:>7}  {row.model:{width}}  {score.value:.4f} ({score.low:.4f} to {score.high:.4f})")
    for model, why in summary.unranked.items():
        tell(f"Not ranked: {model}. {why}")
    tell(f"Wrote {summary.index}")


@app.command("root-causes")
@with_groups
def root_causes(
    *,
    release: _Release = None,
    model: Annotated[
        list[str] | None, typer.Option(help="Only this model's failures. May be repeated.")
    ] = None,
    analyst_model: Annotated[str | None, typer.Option(help="Who labels, if not the agents' model.")] = None,
    judge: _Judges = None,
    clip: run.Clip = "case",
    cases: run.Cases,
    payment: run.Payment,
    as_json: JsonOption = False,
) -> None:
    """Have a model label the cause of each ranked model's 100 worst cases, for the next report."""
    import asyncio

    from ..stages.root_causes import label_root_causes

    options = run.read_options(cases, payment, clip=clip)
    with open_session() as (settings, database, progress):
        done = asyncio.run(
            label_root_causes(
                *(settings, database, release, analyst_model),
                models=model or (),
                judges=judge or (),
                options=options,
                progress=progress,
            )
        )
    if as_json:
        print_json(done.model_dump(mode="json"))
    else:
        failures = f"{counted(done.failures, 'worst case')} of {counted(done.models, 'model')}"
        typer.echo(f"{done.release}: {done.analyst} has labelled {done.labelled:,} of the {failures}.")
        tell(f"Left to pay for: {done.estimate}." if payment.estimate else f"Spent: {done.spent}.")
    run.fail_if_incomplete(done.problem)
