"""Running one job: under its claim, on record, and only for as long as the claim lasts."""

import asyncio
import importlib
import logging

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from ...agents.checks.drugs import drugs_absent_from
from ...core.errors import LiveMedBenchError
from ...core.jobs import Job
from ...core.logs import describe_error, log_event
from ...core.settings import Settings
from ...evidence.vocabulary import vocabulary
from ...harvest.deidentify import load_word_lists
from ...llm.calls import CapError
from ...storage import jobs
from ...storage.claims import Claims
from ...storage.database import Database
from ...storage.releases import is_cut, release_lock
from ..crawl.sources import harvest
from ..curate import curate
from ..evaluate import evaluate_release
from ..regrade import regrade_unattended
from ..releases.cut import freeze
from ..watch.attempts import record_attempt
from ..watch.look import look_for_models
from . import reports
from .due import SHARED, Task, Worker, next_task
from .reports import Report

_CONFIRM_SECONDS = 1


def warm_up() -> None:
    """Load the word lists and the model client, which would cost a worker's first run several seconds."""
    importlib.import_module("...llm.transport", __package__)
    vocabulary()
    load_word_lists()
    drugs_absent_from("Take aspirin.", "Take ibuprofen.")


async def run_job(
    settings: Settings, database: Database, job: Job, worker: Worker, flow_run: str, only_if_due: bool = True
) -> Report:
    """A run that finds nothing to do leaves no row. One that loses the database raises."""
    with Claims(database.engine, jobs.CLAIM_KIND) as claims:
        wanted = [f"{job} {worker.name}" if job in SHARED else job, flow_run]
        if await claims.take(wanted) != wanted:
            return Report("skipped", "Another run is doing this.")
        if not (task := await database.run(next_task, settings, worker, job, only_if_due)):
            return Report("skipped", "Nothing is due.")
        await database.run(jobs.start_run, job, task.period, task.subject, worker.name, flow_run)
        log_event("run_started", job=job, subject=task.subject, flow_run=flow_run)
        work = asyncio.create_task(_attempt(settings, database, task))
        try:
            # Once Postgres has restarted, another run may hold what this one claimed.
            while not work.done():
                await asyncio.wait([work], timeout=_CONFIRM_SECONDS)
                await claims.confirm()
        finally:
            work.cancel()
            await asyncio.wait([work])
        report = work.result()
        await database.run(_record, settings, task, flow_run, report)
    level = logging.ERROR if report.outcome == "failed" else logging.INFO
    log_event(
        "run_finished", level, job=job, flow_run=flow_run, outcome=report.outcome, summary=report.summary
    )
    return report


def _record(connection: Connection, settings: Settings, task: Task, flow_run: str, report: Report) -> None:
    jobs.finish_run(connection, flow_run, report.outcome, report.summary)
    if task.evaluation:
        problem = report.summary.partition("\n")[0] if report.outcome == "failed" else None
        record_attempt(connection, settings, task.evaluation, problem, capped=report.capped)


async def _attempt(settings: Settings, database: Database, task: Task) -> Report:
    if task.obstacle:
        return Report("skipped", task.obstacle)
    try:
        if (due := task.evaluation) and due.regrade:
            regraded = await regrade_unattended(settings, database, due.model, due.release)
            return reports.of_regrading(due.model, due.release, regraded)
        if due:
            done = await evaluate_release(settings, database, due.model, due.release, unattended=True)
            return reports.of_evaluation(done)
        if task.job == "harvest":
            return reports.of_harvest(await harvest(settings, database))
        if task.job == "curate":
            return reports.of_curation(await curate(settings, database, unattended=True))
        if task.job == "watch":
            return reports.of_watch(await look_for_models(settings, database))
        return await asyncio.to_thread(_release, database, task.subject)
    except Exception as error:
        if not isinstance(error, LiveMedBenchError | OperationalError):
            log_event("job_crashed", logging.ERROR, error, job=task.job)
        return Report("failed", describe_error(error), capped=isinstance(error, CapError))


def _release(database: Database, name: str) -> Report:
    """Only the rows. The site's part writes the files, so that no worker's disk holds a case."""
    with release_lock(database):
        if database.call(is_cut, name):
            return Report("succeeded", f"{name} was cut before.")
        return reports.of_release(name, freeze(database, name).cases)
