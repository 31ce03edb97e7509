"""What is wrong now, read from the database alone. docs/runbook.md gives each kind's cause and cure."""

from collections.abc import Iterator
from datetime import timedelta
from statistics import median

from sqlalchemy import Connection

from ...core.alerts import Trouble
from ...core.settings import Settings
from ...storage import health
from ...storage.activity import spent_unattended
from ...storage.crawl import source_health
from ..watch.retirement import retiring_models
from ..watch.roster import why_no_regrading
from ..watch.stranded import find_stranded
from .runs import failed_evaluations, failed_runs, missing_runs

_WEEKS_COMPARED = 9
# Below this many expected, chance alone would raise the alert too often.
_ENOUGH = 10


def find_troubles(connection: Connection, settings: Settings) -> list[Trouble]:
    checks = (missing_runs, failed_runs, failed_evaluations, _sources)
    checks += (_harvest_yield, _curation_yield, _cap, _queues, _retirements, _changed_judge)
    return [trouble for check in checks for trouble in check(connection, settings)]


def _is_enabled(source: str, settings: Settings) -> bool:
    return source in settings.sources and settings.sources[source].enabled


def _sources(connection: Connection, settings: Settings) -> Iterator[Trouble]:
    for one in source_health(connection):
        if one.problem and _is_enabled(one.source, settings):
            yield Trouble("source_failing", one.source, f"The last harvest of {one.source}: {one.problem}")


def _has_collapsed(found: int, usual: float, settings: Settings) -> bool:
    return usual >= _ENOUGH and found < usual * settings.alerts.yield_share


def _harvest_yield(connection: Connection, settings: Settings) -> Iterator[Trouble]:
    for source, (latest, *before) in health.usable_by_week(connection, _WEEKS_COMPARED).items():
        # Empty weeks are from before the source was added, or part of the collapse itself.
        usual = median([count for count in before if count] or [0])
        if _is_enabled(source, settings) and _has_collapsed(latest, usual, settings):
            yield Trouble(
                "yield_collapsed",
                f"source {source}",
                f"Of the threads posted on {source} in the week before its last harvest, {latest:,} "
                f"passed the filters. A usual week has {usual:,.0f}.",
            )


def _curation_yield(connection: Connection, settings: Settings) -> Iterator[Trouble]:
    latest, before = health.decided_by_agents(connection, _WEEKS_COMPARED)
    usual = latest.threads * before.cases / before.threads if before.cases >= _ENOUGH else 0
    if _has_collapsed(latest.cases, usual, settings):
        yield Trouble(
            "yield_collapsed",
            "curation",
            f"The agents made cases of {latest.cases:,} of the last {latest.threads:,} threads. "
            f"At their earlier rate it would be {usual:,.0f}.",
        )


def _cap(connection: Connection, settings: Settings) -> Iterator[Trouble]:
    refused, spent = health.refused_this_month(connection), spent_unattended(connection)
    cap = settings.budget.monthly_dollars
    # A call is refused at its worst case, so work usually stops a little short of the cap.
    if (refused is not None and spent + refused > cap) or spent >= cap > 0:
        yield Trouble(
            "cap_reached",
            "month",
            f"Unattended runs have spent ${spent:,.2f} of this month's ${cap:,.2f}, "
            "and their next call does not fit.",
        )


def _queues(connection: Connection, settings: Settings) -> Iterator[Trouble]:
    days = settings.alerts.queue_days
    threads, cases = health.waiting_longer_than(connection, timedelta(days=days))
    for subject, count, what in (
        ("curation", threads, "threads have waited for the agents"),
        ("review", cases, "flagged cases have waited for a curator"),
    ):
        if count >= settings.alerts.queue_size:
            yield Trouble("queue_growing", subject, f"{count:,} {what} for over {days:g} days.")


def _retirements(connection: Connection, settings: Settings) -> Iterator[Trouble]:
    for one in retiring_models(connection, settings, settings.alerts.retirement_days):
        fate = f"has {one.shutdown} as its last day" if one.shutdown else "has left its endpoint's list"
        yield Trouble("model_retiring", one.model, f"{one.model} ({', '.join(one.roles)}) {fate}.")


def _changed_judge(connection: Connection, settings: Settings) -> Iterator[Trouble]:
    if stranded := find_stranded(connection, settings):
        why_held = why_no_regrading(connection, settings) if stranded.due else None
        yield Trouble(
            "judge_changed",
            stranded.release,
            f"The judge has changed, so the models on {stranded.release} cannot all be ranked together. "
            f"Left to regrade: {len(stranded.models):,}, of which `serve` does {len(stranded.due):,} within "
            f"the monthly cap. `livemedbench regrade --release {stranded.release}` does all now, outside it."
            + (f" `serve` is held up. {why_held}" if why_held else ""),
        )
