"""Trying each part that a weekly run needs."""

import asyncio
from collections.abc import Awaitable
from datetime import UTC, datetime

from ..core.errors import LiveMedBenchError
from ..core.progress import SILENT, Progress
from ..core.records import Record
from ..core.settings import Settings
from ..core.settings.evaluation import PAPER_JUDGE
from ..core.settings.models import LOCAL
from ..llm.client import ModelClient
from ..llm.routes import has_endpoint
from ..storage.database import Database, open_database
from ..storage.ledger import PostgresLedger
from .crawl.check import SourceCheck, check_sources
from .curate import agent_models
from .evidence import check_evidence
from .releases.sweep import sweep


class Check(Record):
    part: str
    ok: bool
    detail: str
    # For a source: what was found for each field.
    fields: dict[str, str] = {}


async def examine(settings: Settings, progress: Progress = SILENT) -> list[Check]:
    """A part that fails is reported, and the others are still tried. All of them need the database."""
    try:
        with open_database(settings) as database:
            sweep(settings.home, database, progress)
            where = "the database URL" if settings.database_url else f"the private server in {settings.home}"
            return [
                Check(part="database", ok=True, detail=f"Postgres answers at {where}."),
                *await _models(settings, database, progress),
                await _guarded("evidence", _evidence(settings, database)),
                *await _sources(settings, database),
            ]
    except LiveMedBenchError as error:
        return [Check(part="database", ok=False, detail=str(error))]


async def _guarded(part: str, check: Awaitable[Check]) -> Check:
    try:
        return await check
    except LiveMedBenchError as error:
        return Check(part=part, ok=False, detail=str(error))


async def _models(settings: Settings, database: Database, progress: Progress) -> list[Check]:
    try:
        names = list(agent_models(settings).values())
    except LiveMedBenchError as error:
        return [Check(part="models", ok=False, detail=str(error))]
    names += settings.evaluation.judges or ([PAPER_JUDGE] if has_endpoint(settings) else [])

    async def answers(name: str) -> Check:
        if name == LOCAL:
            detail = f"{settings.embedded.weights} is loaded when first needed; it was not tried."
            return Check(part=f"model {name}", ok=True, detail=detail)
        await client.check(name)
        client.keep_embargo(name, datetime.now(UTC))
        detail = "It answers."
        if client.estimate(name) is None:
            detail += f' `serve` needs its input_price and output_price: set them in [models."{name}"].'
        return Check(part=f"model {name}", ok=True, detail=detail)

    async with ModelClient(settings, PostgresLedger(database), progress) as client:
        return await asyncio.gather(
            *(_guarded(f"model {name}", answers(name)) for name in dict.fromkeys(names))
        )


async def _evidence(settings: Settings, database: Database) -> Check:
    found = await check_evidence(settings, database)
    detail = f"{found.passages:,} passages in the library. {found.pubmed_problem or 'PubMed answers.'}"
    return Check(
        part="evidence", ok=found.usable and not (found.pubmed_on and found.pubmed_problem), detail=detail
    )


async def _sources(settings: Settings, database: Database) -> list[Check]:
    enabled = [name for name, source in settings.sources.items() if source.enabled]
    try:
        return list(map(_source, await check_sources(settings, database, enabled)))
    except LiveMedBenchError as error:
        return [Check(part=f"source {name}", ok=False, detail=str(error)) for name in enabled]


def _source(found: SourceCheck) -> Check:
    fields = {
        finding.field: f"{finding.found} (looked for {finding.selector})"
        if finding.selector and (finding.found == "none" or not finding.ok)
        else finding.found
        for finding in found.findings
    }
    fine = "A harvest is reading its host now; it was not tried." if found.is_busy else "Its pages parse."
    return Check(part=f"source {found.name}", ok=found.ok, detail=found.problem or fine, fields=fields)
