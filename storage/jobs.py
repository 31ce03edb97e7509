"""Schedules, and the runs of each job."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import get_args

from sqlalchemy import ColumnElement, Connection, case, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert

from ..core.jobs import Job, JobRun, JobSchedule, Outcome
from ..core.schedules import Schedule
from .claims import is_unclaimed, lock_for_transaction
from .rows import AnySelect
from .tables.jobs import job_runs, job_schedules
from .tables.threads import threads

CLAIM_KIND = "job"
_ENDED = ("succeeded", "failed", "skipped")
_RUNS = select(*job_runs.c[*JobRun.model_fields])


def clock(connection: Connection) -> datetime:
    """The one clock that every machine shares."""
    return connection.execute(select(func.clock_timestamp())).scalar_one()


def save_schedules(connection: Connection, schedules: Mapping[str, str]) -> None:
    """Put these in force and no others, and note that a worker is alive."""
    lock_for_transaction(connection, "schedules")
    connection.execute(delete(job_schedules).where(job_schedules.c.job.not_in(schedules)))
    for job, schedule in schedules.items():
        since = case((job_schedules.c.schedule == schedule, job_schedules.c.since), else_=func.now())
        changes = {"schedule": schedule, "since": since, "seen_at": func.now()}
        row = insert(job_schedules).values(job=job, schedule=schedule)
        connection.execute(row.on_conflict_do_update(index_elements=["job"], set_=changes))


def list_schedules(connection: Connection) -> dict[Job, JobSchedule]:
    found: dict[Job, JobSchedule] = {}
    for row in connection.execute(select(job_schedules, func.now()).order_by(job_schedules.c.job)):
        job, text, since, seen_at, now = row
        schedule = Schedule(text)
        period = schedule.latest(now)
        # A release is frozen for good, so a new schedule does not reach back to cut one.
        owed = None if job == "release" and period < since else period
        found[job] = JobSchedule(
            job=job, schedule=text, since=since, seen_at=seen_at, period=owed, next_at=schedule.following(now)
        )
    return found


def start_run(
    connection: Connection, job: Job, period: datetime | None, subject: str, worker: str, flow_run: str
) -> None:
    row = insert(job_runs).values(job=job, period=period, subject=subject, worker=worker, flow_run=flow_run)
    connection.execute(row)


def finish_run(connection: Connection, flow_run: str, outcome: Outcome, summary: str) -> None:
    _end(connection, job_runs.c.flow_run == flow_run, outcome, summary)


def end_dead_runs(connection: Connection) -> None:
    """A run that has lost its claim has lost its process, or the database."""
    running = job_runs.c.outcome == "running"
    is_dead = case((running, is_unclaimed(CLAIM_KIND, job_runs.c.flow_run)), else_=False)
    _end(connection, is_dead, "interrupted", "It was cut short. The next run goes on from what is stored.")


def _end(connection: Connection, which: ColumnElement[bool], outcome: Outcome, summary: str) -> None:
    connection.execute(
        update(job_runs)
        .where(job_runs.c.outcome == "running", which)
        .values(outcome=outcome, summary=summary, finished_at=func.now())
    )


def _read(connection: Connection, query: AnySelect) -> list[JobRun]:
    return [JobRun(**row._mapping) for row in connection.execute(query.order_by(job_runs.c.id.desc()))]


def running_now(connection: Connection) -> list[JobRun]:
    end_dead_runs(connection)
    return _read(connection, _RUNS.where(job_runs.c.outcome == "running"))


def runs_since(connection: Connection, job: Job, moment: datetime) -> list[JobRun]:
    """Newest first."""
    return _read(connection, _RUNS.where(job_runs.c.job == job, job_runs.c.started_at >= moment))


def last_ended(connection: Connection, job: Job, outcomes: Sequence[Outcome] = _ENDED) -> JobRun | None:
    query = _RUNS.where(job_runs.c.job == job, job_runs.c.outcome.in_(outcomes))
    return next(iter(_read(connection, query.limit(1))), None)


def last_run_on(connection: Connection, job: Job, subject: str) -> JobRun | None:
    return next(iter(_read(connection, _RUNS.filter_by(job=job, subject=subject).limit(1))), None)


def latest_runs(connection: Connection) -> list[JobRun]:
    """Each job's newest."""
    end_dead_runs(connection)
    # One step into the index for each job, where DISTINCT ON would sort every run ever made.
    newest = [select(func.max(job_runs.c.id)).filter_by(job=job).scalar_subquery() for job in get_args(Job)]
    return _read(connection, _RUNS.where(job_runs.c.id.in_(newest)).order_by(job_runs.c.job))


def run_of_flow(connection: Connection, flow_run: str) -> JobRun | None:
    return next(iter(_read(connection, _RUNS.filter_by(flow_run=flow_run).limit(1))), None)


def scheduled_releases(connection: Connection) -> set[str]:
    """The names that the release job has been asked to cut."""
    return set(connection.scalars(select(job_runs.c.subject).filter_by(job="release").distinct()))


def has_pending_before(connection: Connection, moment: datetime) -> bool:
    waiting = exists().where(threads.c.state == "pending", threads.c.posted_at < moment)
    return connection.execute(select(waiting)).scalar_one()
