"""Grading stored answers again with a new judge, and seeing what that does to the ranks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from ..core.errors import BadInputError
from ..core.progress import SILENT, Progress
from ..core.records import Record
from ..core.scoring import case_score, mean_score
from ..core.settings import Settings
from ..storage import evaluations
from ..storage.cases import StoredCase
from ..storage.database import Database
from ..storage.releases import find_release, load_release_cases
from ..storage.rows import AnyRow
from .evaluate import open_client, starting_over
from .evaluation.engine import grading_key
from .evaluation.options import DEFAULTS, Options, Panel
from .evaluation.shares import StoredItem
from .evaluation.stored_run import run_stored
from .evaluation.summary import Outcome, Spending, spending

Run = AnyRow

_DEFINITION = ("model_id", "model", "selection", "open_book", "repeats", "answering")


class Regraded(Record):
    model: str
    old_score: float | None
    old_rank: int | None
    # None until every case is graded.
    score: float | None
    rank: int | None
    graded: int


class Regrading(Record):
    release: str
    cases: int
    clip: str
    old_judges: tuple[str, ...]
    judges: tuple[str, ...]
    models: tuple[Regraded, ...]
    spent: Spending
    problem: str | None


async def regrade_release(
    settings: Settings,
    database: Database,
    release: str,
    judge: str | Sequence[str] | None,
    old_judges: Sequence[str] = (),
    *,
    options: Options = DEFAULTS,
    progress: Progress = SILENT,
) -> Regrading:
    """No model under test is called, so a retired one is regraded like the rest."""
    panel = Panel.chosen(settings, judge, options)
    versions = await _versions(database, release)

    async def attempt() -> tuple[list[Run], dict[str, float | None], dict[str, Outcome]]:
        baseline = await database.run(_baseline, release, grading_key(client, panel), old_judges)
        old_scores, outcomes = {}, {}
        for run in baseline:
            results = await _results(database, run, versions)
            old_scores[run.model] = mean_score(
                case_score(versions[row.version_id].case.points, row.met, options.clip) for row in results
            )
            progress.note(f"Regrading {run.model}.")
            outcomes[run.model] = await run_stored(
                database,
                client,
                _definition(run, release),
                _items(results, versions),
                panel,
                options,
                progress,
            )
        return baseline, old_scores, outcomes

    run_name = f"regrade {release} {panel.judges}"
    async with open_client(settings, database, run_name, options, progress) as client:
        baseline, old_scores, outcomes = await starting_over(attempt, len(panel.judges), progress)
        spent = spending(client)
    scores = {model: outcome.score if outcome.complete else None for model, outcome in outcomes.items()}
    # Ranks among fewer models would show changes that the judge did not make.
    ranks = {} if None in scores.values() else _ranks(scores)
    old_ranks = _ranks(old_scores)
    return Regrading(
        release=release,
        cases=len(versions),
        clip=options.clip,
        old_judges=baseline[0].judges,
        judges=panel.judges,
        models=tuple(
            Regraded(
                model=model,
                old_score=old_scores[model],
                old_rank=old_ranks.get(model),
                score=scores[model],
                rank=ranks.get(model),
                graded=outcomes[model].graded,
            )
            for model in sorted(outcomes, key=lambda model: ((ranks or old_ranks).get(model, 0), model))
        ),
        spent=spent,
        problem=next((f"{model}: {o.problem}" for model, o in outcomes.items() if o.problem), None),
    )


async def regrade_unattended(settings: Settings, database: Database, model: str, release: str) -> Outcome:
    """Have the configured judges grade the model's newest whole run again, within the monthly cap."""
    panel = Panel.chosen(settings, None, DEFAULTS)
    versions = await _versions(database, release)
    run = next(run for run in await database.run(_whole_runs, release) if run.model == model)
    results = await _results(database, run, versions)

    async def attempt() -> Outcome:
        items = _items(results, versions)
        return await run_stored(database, client, _definition(run, release), items, panel, DEFAULTS, SILENT)

    async with open_client(settings, database, "regrade", DEFAULTS, SILENT, unattended=True) as client:
        return await starting_over(attempt, len(panel.judges), SILENT)


async def _versions(database: Database, release: str) -> dict[int, StoredCase]:
    return {version.version_id: version for version in await database.run(load_release_cases, release)}


async def _results(database: Database, run: Run, versions: Mapping[int, StoredCase]) -> list[AnyRow]:
    """Without the cases that have been withdrawn since the run."""
    results = await database.run(evaluations.load_results, [run.id])
    return [row for row in results if row.version_id in versions]


def _definition(run: Run, release: str) -> dict[str, Any]:
    return {name: getattr(run, name) for name in _DEFINITION} | {"release": release}


def _items(results: Sequence[AnyRow], versions: Mapping[int, StoredCase]) -> list[StoredItem]:
    return [
        StoredItem(
            versions[row.version_id].case,
            thread_id=versions[row.version_id].thread_id,
            version_id=row.version_id,
            repeat=row.repeat,
            response_id=row.response_id,
        )
        for row in results
    ]


def _whole_runs(connection: Connection, release: str) -> list[Run]:
    """The complete closed-book runs on all of the release, or of one that it corrects. Newest first."""
    runs = evaluations.complete_runs(connection, *find_release(connection, release).lineage)
    return [run for run in runs if not (run.selection or run.open_book)]


def _baseline(connection: Connection, release: str, grading: str, judges: Sequence[str]) -> list[Run]:
    """Each model's latest whole run under one other grading: the commonest of those with work left."""
    runs = _whole_runs(connection, release)
    latest = {
        (run.grading, run.model): run
        for run in reversed(runs)
        if run.grading != grading and (not judges or run.judges == list(judges))
    }
    if not latest:
        by = " + ".join(judges) or "another judge"
        raise BadInputError(
            f"No model has a complete run on all of {release}, graded by {by}. See `evaluate`."
        )
    done = {run.model for run in runs if run.grading == grading}
    unfinished = {other for other, model in latest if model not in done}
    models = Counter(other for other, _ in latest)
    chosen = max(models, key=lambda other: (other in unfinished, models[other]))
    return [run for run in latest.values() if run.grading == chosen]


def _ranks(scores: Mapping[str, float | None]) -> dict[str, int]:
    """Equal scores share a rank."""
    known = {model: score for model, score in scores.items() if score is not None}
    return {model: 1 + sum(other > score for other in known.values()) for model, score in known.items()}
