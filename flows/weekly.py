"""A flow for each stage, and the weekly flow that joins them."""

import asyncio
from typing import NamedTuple

from prefect import flow

from ..core.errors import IncompleteError
from ..stages.crawl.sources import HarvestSummary, harvest
from ..stages.curate import CurationSummary, curate
from ..stages.evaluate import RunSummary, evaluate_release
from ..stages.jobs import reports
from ..stages.releases.cut import CutRelease, cut_release, release_folder
from .summaries import leave_summary
from .workspace import workspace


class Week(NamedTuple):
    harvest: HarvestSummary
    curation: CurationSummary
    release: CutRelease | None
    evaluations: list[RunSummary]


@flow(name="harvest")
async def harvest_flow(sources: list[str] | None = None) -> HarvestSummary:
    with workspace() as (settings, database, progress):
        done = await harvest(settings, database, sources or (), progress=progress)
    await leave_summary(reports.of_harvest(done).summary)
    return done


@flow(name="curate")
async def curate_flow(limit: int | None = None, unattended: bool = True) -> CurationSummary:
    with workspace() as (settings, database, progress):
        done = await curate(settings, database, limit=limit, unattended=unattended, progress=progress)
    await leave_summary(reports.of_curation(done).summary)
    return done


@flow(name="release")
async def release_flow(name: str) -> CutRelease:
    with workspace() as (settings, database, progress):
        out = release_folder(settings.home, name)
        cut = await asyncio.to_thread(cut_release, settings, database, name, out, progress)
    await leave_summary(reports.of_release(cut.name, cut.cases).summary)
    return cut


@flow(name="evaluate")
async def evaluate_flow(
    model: str, release: str, judge: str | None = None, unattended: bool = True
) -> RunSummary:
    with workspace() as (settings, database, progress):
        summary = await evaluate_release(
            settings, database, model, release, judge, unattended=unattended, progress=progress
        )
    report = reports.of_evaluation(summary)
    await leave_summary(report.summary)
    if not summary.complete:
        raise IncompleteError(report.summary)
    return summary


@flow(name="weekly")
async def weekly_flow(
    sources: list[str] | None = None,
    release: str | None = None,
    models: list[str] | None = None,
    judge: str | None = None,
    unattended: bool = True,
) -> Week:
    """Harvest and curate; then, if a release is named, cut it and evaluate the models on it."""
    harvested = await harvest_flow(sources)
    curated = await curate_flow(unattended=unattended)
    # A release is frozen for good, so it waits for a week that went through whole.
    week = reports.of_harvest(harvested), reports.of_curation(curated)
    if problems := [report.summary for report in week if report.outcome == "failed"]:
        raise IncompleteError("\n".join(problems))
    if release is None:
        return Week(harvested, curated, None, [])
    cut = await release_flow(release)
    return Week(
        harvested, curated, cut, [await evaluate_flow(m, cut.name, judge, unattended) for m in models or ()]
    )
