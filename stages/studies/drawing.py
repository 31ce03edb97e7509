"""Drawing a study's sample, and assigning it to raters."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field
from sqlalchemy import Connection

from ...core.errors import BadInputError
from ...core.records import Record, digest
from ...core.sampling import draw_sample, shuffled
from ...core.studies import Stratum, Study, questions_on
from ...core.taxonomy import Language
from ...storage import studies as store
from ...storage.accounts import list_accounts
from ...storage.cases import current_version_ids, load_versions
from ...storage.evaluations import complete_runs
from ...storage.releases import list_releases, release_version_ids

MOST_CASES = 1000


class Pool(NamedTuple):
    """What a sample can be drawn from."""

    release: str | None = None
    # Runs that were graded alike. With none, raters judge the cases alone.
    run_ids: Sequence[int] = ()
    models: Sequence[str] = ()
    judges: Sequence[str] = ()
    grading: str | None = None

    @property
    def key(self) -> str:
        """Names it in a form, without naming a model."""
        return digest([self.release, self.grading, self.models])[:16]


class Design(Record):
    pool: str
    size: int = Field(ge=1, le=MOST_CASES)
    seed: int = Field(ge=0, lt=2**31)
    stratum: Stratum = ""
    language: Literal["", Language] = ""
    raters: frozenset[int]


def list_pools(connection: Connection) -> list[Pool]:
    """Each release with all its models' responses, with each model's, and alone; then the accepted cases."""
    pools: list[Pool] = []
    releases = [release for release in reversed(list_releases(connection)) if not release.corrected_by]
    for release in releases:
        runs = [
            run for name in release.lineage for run in complete_runs(connection, name) if not run.open_book
        ]
        for grading, judges in {run.grading: run.judges for run in runs}.items():
            alike = [run for run in runs if run.grading == grading]
            models = sorted({run.model for run in alike})
            for chosen in [models, *([model] for model in models if len(models) > 1)]:
                run_ids = [run.id for run in alike if run.model in chosen]
                pools.append(Pool(release.name, run_ids, chosen, judges, grading))
        pools.append(Pool(release.name))
    return [*pools, Pool()]


def draw_study(connection: Connection, design: Design) -> int:
    """The same design draws the same sample, for as long as the pool is the same."""
    pool = next((pool for pool in list_pools(connection) if pool.key == design.pool), None)
    if not pool:
        raise BadInputError("What you chose to draw from has changed. Choose again.")
    able = {one.id for one in list_accounts(connection) if one.may("curator") and not one.disabled}
    if not design.raters or not design.raters <= able:
        raise BadInputError("Choose at least one rater among the curators. Agreement needs two.")
    versions = (
        release_version_ids(connection, pool.release) if pool.release else current_version_ids("accepted")
    )
    if pool.run_ids:
        versions = versions.where(versions.selected_columns[0].in_(store.graded_version_ids(pool.run_ids)))
    population = store.load_population(connection, versions, design.stratum, design.language)
    if design.size > len(population):
        raise BadInputError(f"That is too many: the number of cases to draw from is {len(population):,}.")
    version_of = {case_id: version_id for case_id, version_id, _ in population}
    drawn = draw_sample({case_id: stratum for case_id, _, stratum in population}, design.size, design.seed)
    version_ids = [version_of[case_id] for case_id in drawn]
    cases = {stored.version_id: stored.case for stored in load_versions(connection, version_ids)}
    graded: defaultdict[int, defaultdict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for version_id, verdict_id, model in store.verdicts_on(connection, pool.run_ids, version_ids):
        graded[version_id][model].add(verdict_id)

    def draw_verdict(version_id: int) -> str:
        # The model first, so that one with repeats is no likelier than the others.
        by_model, seed = graded[version_id], f"response {design.seed} {cases[version_id].key}"
        return shuffled(by_model[shuffled(by_model, seed)[0]], seed)[0]

    items = [
        {
            "position": position,
            "version_id": version_id,
            "verdict_id": draw_verdict(version_id) if pool.run_ids else None,
            "questions": len(questions_on(cases[version_id], bool(pool.run_ids))),
        }
        for position, version_id in enumerate(version_ids, 1)
    ]
    return store.add_study(
        connection,
        design.raters,
        items,
        release=pool.release,
        population=len(population),
        size=design.size,
        seed=design.seed,
        stratum=design.stratum,
        language=design.language or None,
        judges=list(pool.judges),
        grading=pool.grading,
    )


def require_study(connection: Connection, study_id: int, lock: bool = False) -> Study:
    if not (study := store.find_study(connection, study_id, lock)):
        raise BadInputError(f"There is no study {study_id}.")
    return study
