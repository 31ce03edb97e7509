"""The `demo` command."""

import shlex
import textwrap
from typing import TYPE_CHECKING

import typer

from ..core.progress import Progress
from ..core.wording import counted
from .console import show_progress

if TYPE_CHECKING:
    from ..core.cases import Case
    from ..core.settings import Settings
    from ..flows.weekly import Week

app = typer.Typer()


@app.command()
def demo() -> None:
    """Run a whole week on an invented forum, apart from your real data."""
    import asyncio

    with show_progress() as progress:
        settings, week = asyncio.run(_run_week(progress))
    _print_results(settings, week)


async def _run_week(progress: Progress) -> tuple[Settings, Week]:
    from ..core.settings import load_settings
    from ..flows.prefect_server import private_prefect
    from ..flows.workspace import watcher
    from ..llm.routes import default_agent_model
    from ..sample.forum import EVIDENCE, RELEASE, serve_sample_forum
    from ..sample.workspace import SOURCE, enter_demo_folder
    from ..stages.evidence import add_evidence
    from ..storage.database import open_database

    real = load_settings()
    model = default_agent_model(real)
    judge = None if real.evaluation.judge else model
    async with serve_sample_forum() as board:
        settings = enter_demo_folder(real, board)
        progress.note(f"Running a week on an invented forum, in {settings.home}, with the model {model}.")
        if judge:
            progress.note(f"No judge is set, so {model} grades its own answers. Real evaluations never do.")
        progress.note("Starting Postgres and Prefect.")
        with open_database(settings) as database, private_prefect(settings):
            from ..flows.weekly import weekly_flow

            add_evidence(settings, database, [EVIDENCE], progress)
            watcher.set(progress)
            progress.note("Harvesting, curating, cutting a release and evaluating.")
            return settings, await weekly_flow([SOURCE], RELEASE, [model], judge, unattended=False)


def _print_results(settings: Settings, week: Week) -> None:
    from ..core.case_files import read_cases
    from ..stages.report import write_report
    from ..storage.database import open_database
    from ..storage.funnel import count_cases, count_threads
    from ..storage.private_server import PrivateServer
    from .status import print_funnel

    assert week.release
    with open_database(settings) as database:
        print_funnel(database.call(count_threads), database.call(count_cases))
        report = write_report(settings, database, settings.home / "leaderboard")
    PrivateServer(settings.home).stop()
    _print_case(min(read_cases(week.release.path), key=lambda case: case.language))
    (run,) = week.evaluations
    typer.echo(
        f"\nRelease   {week.release.path}\n"
        f"Report    {report.index}\n"
        f"Score     {run.score:.3f} for {run.model} on {counted(run.graded, 'case')} of {run.release}, "
        f"judged by {', '.join(run.judges)}, each case clipped to 0..1\n"
        f"Calls     {counted(week.curation.calls + run.spent.calls, 'model call')} in this run\n"
        "\nThe sample is invented and tiny, so this score says nothing about the model.\n"
        "\nNext:\n"
        f"  Open the site:   LIVEMEDBENCH_HOME={shlex.quote(str(settings.home))} livemedbench serve\n"
        "  Start for real:  livemedbench init, then doctor, harvest and curate"
    )


def _print_case(case: Case) -> None:
    typer.echo(f"\nCase {case.case_id} ({case.specialty}; {', '.join(case.themes)})")
    lines = [("Narrative", case.narrative), ("Question", case.core_request), ("Advice", case.doctor_advice)]
    lines += [(f"{item.points:+}".rjust(9), f"{item.criterion} [{item.axis}]") for item in case.rubric]
    for label, text in lines:
        typer.echo(textwrap.fill(text, 100, initial_indent=f"  {label:<11}", subsequent_indent=" " * 13))
