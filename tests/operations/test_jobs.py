"""What is due, and running it once. Nothing here involves Prefect: the rows and locks are enough."""

import asyncio
import json
import threading
import uuid
from datetime import UTC, datetime

import pytest
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from livemedbench.stages.jobs.due import Worker, due_tasks
from livemedbench.stages.jobs.running import run_job
from livemedbench.stages.jobs.site_files import keeping_site_files
from livemedbench.storage.jobs import save_schedules
from support.endpoint import Fault
from support.forums import Reply
from support.serving import RELEASE, Installation, wait_for
from support.site import Site, words

LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
ONE, OTHER = Worker("one", LONG_AGO), Worker("other", LONG_AGO)


class Jobs(Installation):
    def schedule(self, **schedules):
        self.database.call(save_schedules, self.configure(schedule=schedules).schedule.in_force)

    def due(self, worker=ONE):
        return [task.job for task in self.database.call(due_tasks, self.configure(), worker)]

    async def run(self, job, worker=ONE, only_if_due=True):
        return await run_job(self.configure(), self.database, job, worker, str(uuid.uuid4()), only_if_due)

    async def run_all(self):
        reports = {}
        while due := self.due():
            reports[due[0]] = await self.run(due[0])
        return reports

    def pass_time(self, span):
        moved = ", ".join(
            f"{name} = {name} - interval '{span}'" for name in ("period", "started_at", "finished_at")
        )
        with self.database.transaction() as connection:
            connection.execute(text(f"UPDATE job_runs SET {moved}"))
            connection.execute(text(f"UPDATE job_schedules SET since = since - interval '{span}'"))

    def hold_calls(self):
        """Calls wait until the event is set."""
        gate, reply = threading.Event(), self.endpoint.reply

        async def held(call):
            while not gate.is_set():
                await asyncio.sleep(0.02)
            return reply(call)

        self.endpoint.reply = held
        return gate

    async def until(self, condition):
        await asyncio.to_thread(wait_for, condition, 60, 0.02)

    async def find_pupil(self):
        await self.run("watch", only_if_due=False)
        self.endpoint.models.append("pupil")
        return await self.run("watch", only_if_due=False)


@pytest.fixture
def jobs(database, home):
    with Jobs(home) as installation:
        installation.post(2)
        installation.schedule(watch="off")
        yield installation


async def test_missed_weeks_are_caught_up_in_one_run(jobs):
    assert list(await jobs.run_all()) == ["harvest", "curate"]
    jobs.post(1)
    assert jobs.due() == []
    jobs.pass_time("21 days")
    reports = await jobs.run_all()
    assert reports["harvest"].summary.startswith("New threads: 1.")
    assert reports["curate"].summary.startswith("Threads decided: 1. 1 accepted")
    assert jobs.count("job_runs") == 4


async def test_a_week_run_twice_gives_one_release_and_no_new_call(jobs):
    jobs.schedule(release="1d")
    jobs.pass_time("2 days")
    assert (await jobs.find_pupil()).news == ("pupil",)
    week = await jobs.run_all()
    assert list(week) == ["harvest", "curate", "release", "evaluate"]
    assert {report.outcome for report in week.values()} == {"succeeded"}
    calls, releases = jobs.endpoint.served, jobs.rows("SELECT name, cases FROM releases")
    for job in week:
        assert await jobs.run(job, OTHER) == ("skipped", "Nothing is due.", (), False)
    for job in week:
        await jobs.run(job, OTHER, only_if_due=False)
    assert (jobs.endpoint.served, jobs.rows("SELECT name, cases FROM releases")) == (calls, releases)
    assert len(releases) == 1


async def test_overlapping_runs_exclude_each_other_through_postgres(jobs):
    jobs.forum.latency = 0.1
    reports = await asyncio.gather(jobs.run("harvest", ONE), jobs.run("harvest", OTHER))
    assert sorted(report.outcome for report in reports) == ["skipped", "succeeded"]
    paths = jobs.forum.take_requests()
    assert len(paths) == len(set(paths)) and jobs.count("job_runs") == 1


async def test_a_run_that_loses_its_claim_stops_and_is_due_again_at_once(jobs):
    await jobs.run("harvest")
    gate = jobs.hold_calls()
    running = asyncio.create_task(jobs.run("curate"))
    await jobs.until(lambda: jobs.endpoint.served == 2)
    assert (jobs.due(ONE), jobs.due(OTHER)) == ([], ["curate"])
    here = "(SELECT oid FROM pg_database WHERE datname = current_database())"
    jobs.rows(
        f"SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND database = {here}"
    )
    with pytest.raises(OperationalError):
        await running
    gate.set()
    assert (await jobs.run("curate")).summary.startswith("Threads decided: 2.")
    outcomes = jobs.rows("SELECT outcome FROM job_runs WHERE job = 'curate' ORDER BY id")
    assert outcomes == [("interrupted",), ("succeeded",)]


@pytest.mark.parametrize("job", ["curate", "evaluate"])
async def test_a_worker_finishes_what_a_dead_one_held(jobs, job):
    jobs.post(6)
    await jobs.run("harvest")
    if job == "evaluate":
        await jobs.run("curate")
        await jobs.run("release", only_if_due=False)
        await jobs.find_pupil()
    jobs.configure(endpoints={"default": jobs.chosen["endpoints"]["default"] | {"max_concurrency": 1}})
    gate, before = jobs.hold_calls(), jobs.endpoint.served
    doomed = asyncio.create_task(jobs.run(job, ONE))
    await jobs.until(lambda: jobs.endpoint.served == before + 1)
    survivor = asyncio.create_task(jobs.run(job, OTHER))
    await jobs.until(lambda: jobs.endpoint.served == before + 2)
    doomed.cancel()
    await asyncio.wait([doomed])
    gate.set()
    assert ("decided: 8." if job == "curate" else "8 of 8 cases graded") in (await survivor).summary
    asked = [(call.model, call.prompt) for call in jobs.endpoint.calls]
    assert len(asked) - len(set(asked)) == 1
    assert jobs.due() == []


async def test_the_cap_holds_across_workers(jobs):
    jobs.post(6)
    dear = {"input_price": 100, "output_price": 100}
    jobs.configure(models={"curator": dear}, budget={"monthly_dollars": 2})
    await jobs.run("harvest")
    reports = await asyncio.gather(jobs.run("curate", ONE), jobs.run("curate", OTHER))
    assert {report.summary for report in reports} == {"The monthly spending cap of $2 is reached."}
    ((cost,),) = jobs.rows("SELECT sum(cost) FROM calls")
    assert 0 < cost <= 2 and jobs.count("threads WHERE state = 'pending'") > 0


async def test_failures_are_retried_ever_more_slowly_or_after_a_restart(jobs):
    jobs.schedule(harvest="3650d")
    jobs.forum.tamper = lambda path, reply: reply if path == "/robots.txt" else Reply(403)
    assert (await jobs.run_all())["harvest"].outcome == "failed"
    jobs.pass_time("31 minutes")
    assert list(await jobs.run_all()) == ["harvest", "curate"]
    jobs.pass_time("31 minutes")
    assert jobs.due() == []
    assert jobs.due(Worker("restarted", datetime.now(UTC))) == ["harvest"]
    jobs.pass_time("30 minutes")
    assert jobs.due() == ["harvest"]


async def test_a_failure_is_retried_once_the_settings_change(jobs):
    worker, prices = Worker("edited", LONG_AGO), jobs.chosen.pop("models")
    assert "input_price" in (await jobs.run_all())["curate"].summary
    before = worker.follow(jobs.configure(), jobs.configure())
    assert jobs.due(worker) == []
    worker.follow(before, jobs.configure(models=prices))
    assert jobs.due(worker) == ["curate"]


async def test_a_summary_quotes_neither_a_case_nor_a_reply(jobs):
    await jobs.run("harvest")
    jobs.endpoint.reply = lambda call: (
        Fault(400, message=f"Refused: {call.prompt[-300:]}") if call.role else "OK"
    )
    report = await jobs.run("curate")
    assert report.outcome == "failed" and "The screener got no usable reply" in report.summary
    assert "Refused" not in report.summary


async def test_a_release_waits_for_its_month_and_a_new_schedule_cuts_nothing(jobs):
    jobs.schedule(release="0 0 1 * *")
    assert "release" not in jobs.due()
    jobs.pass_time("40 days")
    assert "waits for a harvest" in (await jobs.run("release")).summary
    await jobs.run("harvest")
    assert jobs.due() == ["curate"]
    assert "is curated" in (await jobs.run("release", only_if_due=False)).summary
    assert (await jobs.run_all())["release"].summary == f"{RELEASE} is frozen. Cases: 2."


async def test_release_files_reach_the_site_and_follow_a_withdrawal_made_elsewhere(jobs, cli, tmp_path):
    await jobs.run_all()
    await jobs.run("release", only_if_due=False)
    assert not (jobs.home / "releases").exists()
    settings = jobs.configure(tmp_path / "site", schedule={"poll_seconds": 0.1})
    first, corrected = (
        settings.home / "releases" / RELEASE / f"LiveMedBench_{name}.json"
        for name in (RELEASE, f"{RELEASE}.1")
    )
    with keeping_site_files(settings, jobs.database):
        wait_for(lambda: first.exists())
        cli("withdraw", json.loads(first.read_text("utf-8"))[0]["case_id"])
        wait_for(lambda: corrected.exists())
    assert not first.exists() and len(json.loads(corrected.read_text("utf-8"))) == 1


async def test_without_a_contact_nothing_is_harvested_and_all_can_see_why(jobs, cli):
    contact = jobs.chosen.pop("contact")
    assert (await jobs.run_all())["harvest"].outcome == "skipped"
    assert jobs.forum.requests == []
    assert "until `contact` is set" in cli("status").out
    with Site(jobs.configure(), jobs.database) as site:
        page = words(site.client("viewer").get("/"))
    assert "Harvest skipped Nothing is harvested" in page and "next harvest, at 03:00" in page
    jobs.chosen["contact"] = contact
    assert jobs.due() == ["harvest"]


def test_status_gives_the_next_harvest_and_says_when_no_worker_runs(jobs, cli):
    coming = datetime.fromisoformat(cli("status", "--json").json["next_harvest"])
    assert (coming.weekday(), coming.hour) == (0, 3) and 0 <= (coming - datetime.now(UTC)).days < 7
    assert "No worker" not in cli("status").out
    jobs.rows("UPDATE job_schedules SET seen_at = now() - interval '1 hour' RETURNING job")
    assert "No worker has run since" in cli("status").out
    jobs.schedule(harvest="off")
    assert cli("status", "--json").json["next_harvest"] is None
