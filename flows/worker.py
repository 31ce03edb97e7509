"""The worker's process. It takes runs from the pool, and starts by itself whatever else the rows say is due.

It writes a byte to standard output after each round that went well, and stops when standard input closes.
"""

import asyncio
import logging
import os
import signal
import sys
import time
from contextlib import suppress
from datetime import timedelta

import httpx
from prefect import get_client
from prefect.client.schemas import filters
from prefect.client.schemas.objects import StateType
from prefect.exceptions import ObjectNotFound
from prefect.states import Pending

from ..core.errors import BadInputError, UnavailableError
from ..core.interpreter import tune_interpreter
from ..core.jobs import Job
from ..core.logs import describe_error, log_event, start_logging
from ..core.settings import Settings, load_settings
from ..stages.jobs.due import due_tasks
from ..stages.jobs.running import warm_up
from ..storage import crawl, jobs
from ..storage.claims import Claims
from ..storage.database import Database, open_database
from .deployments import ONLY_IF_DUE, deploy
from .jobs import THIS_WORKER, final_state
from .pool import PoolWorker

_CHORES_SECONDS = 15
# After this, a run that has ended or never begun will not be reporting to Prefect.
_SILENCE = timedelta(seconds=15)
_SHORTEST_ROUND = 0.1
_POLLS_TO_THOROUGH = 5


class _Rounds:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self._woken = asyncio.Event()
        self.pool = PoolWorker(on_end=self._woken.set)
        self._deployed: dict[str, str] | None = None
        self._trouble: str | None = None
        self._chores_at = self._thorough_at = 0.0
        self._due_since: dict[Job, float] = {}
        self._started_at: dict[Job, float] = {}

    async def keep_going(self) -> None:
        await self._wait_for_prefect()
        async with self.pool:
            while True:
                self._woken.clear()
                try:
                    await self._round()
                except Exception as error:
                    if isinstance(error, ObjectNotFound):
                        self._deployed = None
                    self._note_trouble(error)
                else:
                    self._trouble = None
                    with suppress(BrokenPipeError):
                        os.write(sys.stdout.fileno(), b".")
                await asyncio.sleep(_SHORTEST_ROUND)
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._settings.schedule.poll_seconds):
                        await self._woken.wait()

    async def _wait_for_prefect(self) -> None:
        async with get_client() as client:
            while True:
                try:
                    await client.hello()
                    return
                except httpx.HTTPError as error:
                    self._note_trouble(error)
                await asyncio.sleep(self._settings.schedule.poll_seconds)

    def _note_trouble(self, error: Exception) -> None:
        """Once, however long it lasts."""
        if isinstance(error, httpx.HTTPStatusError) and error.response.status_code == 401:
            error = BadInputError("Prefect refuses this worker's password. Correct it in [prefect].")
        elif isinstance(error, httpx.TransportError):
            error = UnavailableError(f"Prefect does not answer at {os.environ['PREFECT_API_URL']}.")
        if self._trouble != (trouble := describe_error(error)):
            self._trouble = trouble
            log_event("worker_held_up", logging.WARNING, error)

    async def _round(self) -> None:
        self._settings = THIS_WORKER.follow(self._settings, load_settings())
        schedules = self._settings.schedule.in_force
        if schedules != self._deployed or time.monotonic() > self._chores_at:
            await self.pool.sync_with_backend()
            if schedules != self._deployed:
                await self._deploy(schedules)
            await self._database.run(jobs.save_schedules, schedules)
            await self._close_abandoned_runs()
            # Raw pages must expire even while nothing is harvested.
            keep_for = timedelta(days=self._settings.harvest.keep_pages_days)
            await self._database.run(crawl.expire_pages, keep_for)
            self._chores_at = time.monotonic() + _CHORES_SECONDS
        await self.pool.get_and_submit_flow_runs()
        await self._sweep()

    async def _deploy(self, schedules: dict[str, str]) -> None:
        with Claims(self._database.engine, jobs.CLAIM_KIND) as claims:
            while not await claims.take(["deploying"]):
                await asyncio.sleep(_SHORTEST_ROUND)
            self.pool.deployments = await deploy(self.pool.client, schedules)
        self._deployed = schedules
        log_event("schedules_in_force", worker=THIS_WORKER.name, schedules=schedules)

    async def _sweep(self) -> None:
        """Catch up, resume, retry, and join the other workers."""
        now, poll = time.monotonic(), self._settings.schedule.poll_seconds
        if thorough := now > self._thorough_at or "evaluate" in self._due_since:
            self._thorough_at = now + _POLLS_TO_THOROUGH * poll
        tasks = await self._database.run(due_tasks, self._settings, THIS_WORKER, thorough)
        self._due_since = {task.job: self._due_since.get(task.job, now) for task in tasks}
        busy = {run.job for run in self.pool.under_way.values()}
        for task in tasks:
            # Prefect's schedule or trigger gets the time that it needs to start the run itself.
            is_expected = task.is_fresh and now < self._due_since[task.job] + 4 + 3 * poll
            if is_expected or task.job in busy or now < self._started_at.get(task.job, 0) + poll:
                continue
            self._started_at[task.job] = now
            # Pending, so that no other worker takes it from the pool.
            run = await self.pool.client.create_flow_run_from_deployment(
                self.pool.deployments[task.job], parameters=ONLY_IF_DUE, state=Pending()
            )
            self.pool.begin(run)

    async def _close_abandoned_runs(self) -> None:
        """Prefect would show a run as going on for ever if its worker, or Prefect itself, died under it."""
        states = filters.FlowRunFilterStateType(any_=[StateType.PENDING, StateType.RUNNING])
        unfinished = await self.pool.client.read_flow_runs(
            flow_run_filter=filters.FlowRunFilter(
                state=filters.FlowRunFilterState(type=states),
                deployment_id=filters.FlowRunFilterDeploymentId(any_=list(self.pool.deployments.values())),
            )
        )
        for run in unfinished:
            if run.id in self.pool.under_way or not run.state:
                continue
            row = await self._database.run(jobs.run_of_flow, str(run.id))
            quiet_since = row.finished_at if row else run.state.timestamp
            if quiet_since and await self._database.run(jobs.clock) > quiet_since + _SILENCE:
                ending = (
                    (row.outcome, row.summary) if row else ("interrupted", "It was cut short at its start.")
                )
                await self.pool.client.set_flow_run_state(run.id, final_state(*ending), force=True)


async def _work(settings: Settings, database: Database) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, stopping.set)
    loop.add_reader(sys.stdin, lambda: (loop.remove_reader(sys.stdin), stopping.set()))
    rounds = _Rounds(settings, database)
    going = asyncio.create_task(rounds.keep_going())
    await asyncio.wait([going, asyncio.create_task(stopping.wait())], return_when=asyncio.FIRST_COMPLETED)
    if not going.cancel():
        log_event("worker_crashed", logging.ERROR, going.exception())
    await rounds.pool.interrupt()
    # Prefect's own exit handlers would wait for a server that may be gone.
    os._exit(0 if stopping.is_set() else 1)


if __name__ == "__main__":
    tune_interpreter()
    start_logging("worker")
    warm_up()
    loaded = load_settings()
    with open_database(loaded) as opened:
        asyncio.run(_work(loaded, opened))
