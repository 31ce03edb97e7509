"""The paper's three scripts, as commands on files."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.wording import counted
from . import run_options as run
from .console import JsonOption, print_json, show_progress, tell
from .option_groups import with_groups

app = typer.Typer()

RubricFile = Annotated[Path, typer.Option(help="The cases, with their rubrics.")]
Resume = Annotated[bool, typer.Option("--resume", help="Continue the output file: retry only what failed.")]

_TO_GO_ON = "What finished is saved; run it again with --resume for the rest."


@app.command()
@with_groups
def run_model(
    *,
    data_file: Annotated[Path, typer.Option(help="The cases.")],
    output_file: Annotated[Path, typer.Option(help="Where the responses go.")],
    model: run.Model,
    max_cases: run.MaxCases = None,
    resume: Resume = False,
    cases: run.Cases,
    payment: run.Payment,
    as_json: JsonOption = False,
) -> None:
    """Answer a file of cases."""
    import asyncio

    from ..core.settings import load_settings
    from ..stages.evaluation.files import answer_file

    options = run.read_options(cases, payment, max_cases)
    with show_progress() as progress:
        outcome = asyncio.run(
            answer_file(
                load_settings(),
                data_file,
                output_file,
                model,
                resume=resume,
                options=options,
                progress=progress,
            )
        )
    headline = f"{model} answered {outcome.answered:,} of {counted(outcome.cases, 'case')}: {output_file}"
    run.report(outcome, headline, options, as_json, _TO_GO_ON)


@app.command()
@with_groups
def evaluate_model(
    *,
    rubric_file: RubricFile,
    model_result_file: Annotated[Path, typer.Option(help="The responses.")],
    output_file: Annotated[
        Path, typer.Option(help="Where the verdicts go: evaluation_results_<model>.json.")
    ],
    response_field: Annotated[str, typer.Option(help="The field that holds a response.")] = "model_response",
    max_cases: run.MaxCases = None,
    resume: Resume = False,
    judge: run.Judges = None,
    per_criterion: run.PerCriterion = None,
    jury: run.Jury = None,
    cases: run.Cases,
    clip: run.Clip = "case",
    payment: run.Payment,
    as_json: JsonOption = False,
) -> None:
    """Grade a file of responses."""
    import asyncio

    from ..core.result_files import VERDICT_FILE_PREFIX
    from ..core.settings import load_settings
    from ..stages.evaluation.files import grade_file

    if not output_file.match(f"{VERDICT_FILE_PREFIX}*.json"):
        tell(
            f"metric-calc and report will pass over {output_file.name} "
            f"until it is named {VERDICT_FILE_PREFIX}<model>.json."
        )
    options = run.read_options(cases, payment, max_cases, per_criterion=per_criterion, jury=jury, clip=clip)
    files = (rubric_file, model_result_file, output_file)
    with show_progress() as progress:
        outcome = asyncio.run(
            grade_file(
                load_settings(),
                *files,
                judge,
                field=response_field,
                resume=resume,
                options=options,
                progress=progress,
            )
        )
    to_go_on = _TO_GO_ON
    if unanswered := outcome.cases - outcome.answered:
        to_go_on = (
            f"{model_result_file.name} has no response to grade for {counted(unanswered, 'case')}. "
            "Fill it with run-model --resume, then run this again with --resume."
        )
    run.report(outcome, f"{output_file}: {run.score_line(outcome)}.", options, as_json, to_go_on)


@app.command()
def metric_calc(
    rubric_file: RubricFile,
    evaluation_dir: Annotated[
        Path, typer.Option(help="The folder of evaluation_results_<model>.json files.")
    ],
    output_file: Annotated[Path, typer.Option(help="Where the table goes.")] = Path("metric_results.txt"),
    clip: run.Clip = "case",
    as_json: JsonOption = False,
) -> None:
    """Tabulate each model's score by month, from verdict files."""
    from ..stages.evaluation.metrics import calculate_metrics

    metrics = calculate_metrics(rubric_file, evaluation_dir, output_file, clip)
    if as_json:
        print_json(metrics.model_dump(mode="json"))
        return
    for name, model in metrics.models.items():
        remarks = [
            f"{number:,} {remark}"
            for number, remark in (
                (model.not_graded, "not graded and left out: incomplete, not for ranking"),
                (model.unscored, "left out for having no positive points"),
                (model.unknown, f"not in {rubric_file.name} and ignored"),
            )
            if number
        ]
        remarks += [f"judged by {judge}" for judge in model.judges]
        score = "no score" if model.score is None else f"{model.score:.4f}"
        coverage = f"{model.graded:,} of {counted(metrics.cases, 'case')} graded"
        typer.echo(f"{name}: {score} ({'; '.join([coverage, *remarks])})")
    if len({model.judges for model in metrics.models.values()} - {()}) > 1:
        tell("These models had different judges, so their scores cannot be compared.")
    tell(f"Wrote {output_file}, with the rule --clip {clip}.")
