"""Like results from the database."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial

from sqlalchemy import Connection

from ...core.errors import BadInputError
from ...core.model_facts import SEARCHES_WEB, model_facts
from ...core.progress import Progress
from ...core.releases import Release
from ...core.results import (
    Attempt,
    CaseSet,
    Entrant,
    Results,
    Scope,
    Shown,
    Unranked,
    enter,
    require_entrants,
)
from ...core.selection import EVERY_CASE, Selection
from ...core.settings import Settings
from ...core.statistics import mean_estimate
from ...storage.releases import find_release, list_releases, load_release_cases
from ...storage.results import all_runs, load_attempts, load_shown
from ...storage.root_causes import load_root_causes
from ...storage.rows import AnyRow
from ...storage.watch import load_sightings
from ..releases.public import divide

Run = AnyRow


class _Sheet:
    """A release's chosen cases, against which runs are read."""

    def __init__(self, connection: Connection, settings: Settings, release: Release, scope: Scope) -> None:
        self._connection, self.release = connection, release
        self.facts = partial(model_facts, settings, sightings=load_sightings(connection))
        stored = load_release_cases(connection, release.name)
        self.cases = CaseSet(scope.selection.apply([version.case for version in stored]), scope.clip)
        version_ids = {version.case.key: version.version_id for version in stored}
        self._places = {version_ids[case.key]: place for place, case in enumerate(self.cases.cases)}

    def read(self, run: Run) -> Entrant | int:
        """The run's result or, if it lacks a verdict on a chosen case, how many of them it has graded."""
        found: list[dict[int, Attempt]] = [{} for _ in range(run.repeats)]
        for version_id, repeat, attempt in load_attempts(self._connection, run.id):
            if version_id in self._places:
                found[repeat][self._places[version_id]] = attempt
        graded = len(set(found[0]).intersection(*found[1:]))
        if graded < len(self.cases):
            return graded
        attempts = [[repeat[place] for place in range(graded)] for repeat in found]
        return enter(run.model, self.facts(run.model), self.cases, attempts)

    def first_complete(self, runs: Iterable[Run]) -> tuple[Run, Entrant | int] | None:
        """The first run that is complete on these cases, or else the one that came nearest."""
        short: list[tuple[Run, int]] = []
        for run in runs:
            if isinstance(result := self.read(run), Entrant):
                return run, result
            short.append((run, result))
        return max(short, key=lambda pair: pair[1], default=None)

    def unranked(self, run: Run, result: Entrant | int, status: str, detail: str) -> Unranked:
        complete = isinstance(result, Entrant)
        return Unranked(
            model=run.model,
            status=status,
            detail=detail,
            release=self.release.name,
            judge=_judge(run),
            graded=len(self.cases) if complete else result,
            cases=len(self.cases),
            retired=self.facts(run.model).retired,
            score=mean_estimate(result.scores) if complete else None,
        )


def stored_results(
    connection: Connection,
    settings: Settings,
    name: str | None,
    scope: Scope,
    progress: Progress,
    only: Collection[str] = (),
) -> Results:
    """With `only`, every model still has a say in the release, cases and judge, but no other is read."""
    releases = [release for release in list_releases(connection) if not release.corrected_by]
    if not releases:
        raise BadInputError(
            "No release has been cut, so there is nothing to rank. See `release cut` and `evaluate`, "
            "or give --rubric-file and --evaluation-dir to report on verdict files."
        )
    runs = all_runs(connection)
    release = find_release(connection, name) if name else _newest_evaluated(releases, runs, scope, progress)
    own = _runs_on(release, runs)
    scope = _settle_selection(scope, own)
    sheet = _Sheet(connection, settings, release, scope)
    leader = _leading_run(settings, own, scope, release)
    if only:
        if missing := sorted({*only} - (models := {run.model for run in own})):
            others = ", ".join(sorted(models))
            raise BadInputError(f"{missing[0]} has no run on {release.name}. These have: {others}.")
        own = runs = [run for run in own if run.model in only]
    by_model: defaultdict[str, list[Run]] = defaultdict(list)
    for run in own:
        by_model[run.model].append(run)
    progress.start("Reading results", len(by_model), 0)
    entrants: list[Entrant] = []
    unranked: list[Unranked] = []
    answering: list[str] = []
    for its_runs in by_model.values():
        run, result = _best_result(sheet, its_runs, leader.grading)
        if isinstance(result, Entrant):
            entrants.append(result)
            answering.append(json.dumps(run.answering, sort_keys=True))
        else:
            unranked.append(result)
        progress.advance("Reading results")
    progress.finish("Reading results")
    require_entrants(entrants, unranked, release.name, "See `evaluate`.")
    for entrant, asked in zip(entrants, answering, strict=True):
        if asked != Counter(answering).most_common(1)[0][0]:
            entrant.remarks.append("other prompt or token limit")
    _attach_root_causes(connection, sheet.cases, entrants)
    current = {entrant.name for entrant in entrants} | {row.model for row in unranked if row.score}
    earlier = releases[: releases.index(release)]
    unranked += _last_results(
        connection, settings, earlier, [r for r in runs if r.model not in current], scope
    )

    def load_text(entrant: Entrant) -> list[Shown]:
        shown = load_shown(connection, entrant.verdict_ids)
        return [shown[verdict_id] for verdict_id in entrant.verdict_ids]

    public = divide(connection, settings, release.name).public
    return Results(
        release=release.name,
        release_cases=release.cases,
        selection=scope.selection,
        judge=_judge(leader),
        judge_facts={judge: sheet.facts(judge) for judge in leader.judges},
        cases=sheet.cases,
        entrants=entrants,
        unranked=unranked,
        load_text=load_text,
        public_keys=frozenset(member.case_id for member in public),
    )


def _judge(run: Run) -> str:
    return " + ".join(run.judges)


def _runs_on(release: Release, runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.release in release.lineage]


def _is_rankable(run: Run, scope: Scope) -> bool:
    return bool(run.completed_at) and not run.open_book and scope.admits(run.judges)


def _newest_evaluated(
    releases: Sequence[Release], runs: Sequence[Run], scope: Scope, progress: Progress
) -> Release:
    """Cutting a release must not empty the leaderboard before any model has been evaluated on it."""
    evaluated = [one for one in releases if any(_is_rankable(run, scope) for run in _runs_on(one, runs))]
    chosen = (evaluated or releases)[-1]
    if chosen is not releases[-1]:
        progress.note(f"No model has a complete run on {releases[-1].name} yet. Reporting on {chosen.name}.")
    return chosen


def _settle_selection(scope: Scope, runs: Sequence[Run]) -> Scope:
    """When no run took the whole release, the selection that the most runs took."""
    taken = Counter(Selection(**run.selection) for run in runs if _is_rankable(run, scope))
    if scope.selection != EVERY_CASE or not taken or EVERY_CASE in taken:
        return scope
    return scope.model_copy(update={"selection": taken.most_common(1)[0][0]})


def _leading_run(settings: Settings, runs: Sequence[Run], scope: Scope, release: Release) -> Run:
    """A run of the grading with the most complete models. Ties go to the configured judge, or the newest."""
    if not runs:
        raise BadInputError(f"No model has been evaluated on {release.name}. See `evaluate`.")
    eligible = [run for run in runs if scope.admits(run.judges)]
    if not eligible:
        used = ", ".join(sorted({_judge(run) for run in runs}))
        raise BadInputError(f"{' + '.join(scope.judges)} has not graded {release.name}. Its judges: {used}.")
    complete = Counter(
        grading
        for grading, _ in {
            (run.grading, run.model)
            for run in eligible
            if _is_rankable(run, scope) and Selection(**run.selection) in (EVERY_CASE, scope.selection)
        }
    )
    configured = {*settings.evaluation.judges}
    return max(eligible, key=lambda run: (complete[run.grading], {*run.judges} == configured))


def _best_result(sheet: _Sheet, runs: Sequence[Run], grading: str) -> tuple[Run, Entrant | Unranked]:
    """One model's newest like result, or else why it has none."""
    like = [run for run in runs if run.grading == grading]
    closed = sheet.first_complete(run for run in like if not run.open_book)
    opened = sheet.first_complete(run for run in like if run.open_book)
    if closed and isinstance(entrant := closed[1], Entrant):
        if entrant.facts.searches_web:
            return closed[0], sheet.unranked(*closed, "searches_web", SEARCHES_WEB)
        if opened and isinstance(opened[1], Entrant):
            entrant.open_book_scores = opened[1].scores
        return closed[0], entrant
    other = sheet.first_complete(run for run in runs if run.grading != grading)
    if other and isinstance(other[1], Entrant) and not other[0].open_book:
        detail = (
            "Graded by another judge, or another version or mode of this one. Regrading makes it comparable."
        )
        return other[0], sheet.unranked(*other, "other_judge", detail)
    nearest = closed or opened or other
    assert nearest
    run, result = nearest
    if isinstance(result, Entrant):
        return run, sheet.unranked(run, result, "open_book", "It has only an open-book result.")
    return run, sheet.unranked(run, result, "incomplete", f"{result:,} of {len(sheet.cases):,} cases graded.")


def _attach_root_causes(connection: Connection, cases: CaseSet, entrants: Sequence[Entrant]) -> None:
    """Those of the analyst who labelled the most, since two analysts' labels do not add up."""
    worst = [entrant.verdict_ids[place] for entrant in entrants for place in entrant.worst_cases(cases)]
    labellings = load_root_causes(connection, worst)
    labels = max(labellings.values(), key=len, default={})
    for entrant in entrants:
        entrant.root_causes = {
            place: labels[id_] for place, id_ in enumerate(entrant.verdict_ids) if id_ in labels
        }


def _last_results(
    connection: Connection, settings: Settings, releases: Sequence[Release], runs: Sequence[Run], scope: Scope
) -> list[Unranked]:
    """For each model, its complete result on the latest of these releases where it has one."""
    whole = Scope(clip=scope.clip)
    rows: dict[str, Unranked] = {}
    for release in reversed(releases):
        sheet = None
        for run in _runs_on(release, runs):
            if _is_rankable(run, whole) and not run.selection and run.model not in rows:
                sheet = sheet or _Sheet(connection, settings, release, whole)
                detail = "Its last complete result, on an earlier release."
                rows[run.model] = sheet.unranked(run, sheet.read(run), "earlier_release", detail)
    return list(rows.values())
