"""A worker of our work pool. It runs flows in threads: a process for each would take seconds to load."""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

import anyio.abc
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import Abort
from prefect.flow_engine import run_flow_async
from prefect.workers.base import BaseJobConfiguration, BaseWorker, BaseWorkerResult

from ..core.jobs import Job
from ..core.logs import log_event
from .deployments import POOL
from .jobs import FLOWS, THIS_WORKER

# More than there are jobs, so that long runs never keep a short one waiting.
_MOST_RUNS = 8
_STOP_SECONDS = 5


class _Result(BaseWorkerResult):
    pass


class PoolWorker(BaseWorker[BaseJobConfiguration, Any, _Result]):
    type = POOL
    job_configuration = BaseJobConfiguration

    def __init__(self, on_end: Callable[[], None]) -> None:
        super().__init__(POOL, name=THIS_WORKER.name, prefetch_seconds=0, limit=_MOST_RUNS)
        self.deployments: dict[Job, UUID] = {}
        self.under_way: dict[UUID, _Run] = {}
        self._on_end = on_end

    async def run(
        self,
        flow_run: FlowRun,
        configuration: BaseJobConfiguration,
        task_status: anyio.abc.TaskStatus[int] | None = None,
    ) -> _Result:
        ended = self.begin(flow_run)
        if task_status:
            task_status.started(0)
        await ended.wait()
        return _Result(identifier=str(flow_run.id), status_code=0)

    def begin(self, flow_run: FlowRun) -> asyncio.Event:
        """Only our own flows run, whatever else someone deploys to the pool."""
        jobs: dict[UUID | None, Job] = {known: job for job, known in self.deployments.items()}
        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        def end() -> None:
            del self.under_way[flow_run.id]
            ended.set()
            self._on_end()

        run = self.under_way[flow_run.id] = _Run(
            jobs[flow_run.deployment_id], flow_run, lambda: loop.call_soon_threadsafe(end)
        )
        run.start()
        return ended

    async def interrupt(self) -> None:
        """Give the runs a moment to store what they have."""
        # Prefect marks them as crashed, and would log an error for each.
        logging.getLogger("prefect").setLevel(logging.CRITICAL)
        for run in self.under_way.values():
            run.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(_STOP_SECONDS):
                while self.under_way:
                    await asyncio.sleep(0.05)


class _Run(threading.Thread):
    """Each has an event loop of its own, so that a busy one does not stop the worker's polling."""

    def __init__(self, job: Job, flow_run: FlowRun, on_end: Callable[[], object]) -> None:
        super().__init__(name=job, daemon=True)
        self.job: Job = job
        self._flow_run, self._on_end = flow_run, on_end
        self._task: asyncio.Task[Any] | None = None

    def run(self) -> None:
        try:
            asyncio.run(self._execute())
        except asyncio.CancelledError, Abort:
            pass
        except Exception as error:
            log_event("run_not_reported", logging.WARNING, error, job=self.job)
        finally:
            self._on_end()

    def cancel(self) -> None:
        # The loop may have closed meanwhile.
        with suppress(RuntimeError):
            if task := self._task:
                task.get_loop().call_soon_threadsafe(task.cancel)

    async def _execute(self) -> None:
        self._task = asyncio.current_task()
        parameters = {"only_if_due": False} | self._flow_run.parameters
        await run_flow_async(FLOWS[self.job], self._flow_run, parameters, return_type="state")
