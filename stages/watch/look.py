"""One look at the endpoints and the catalogues."""

import asyncio
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import httpx
from sqlalchemy import Connection

from ...core.errors import LiveMedBenchError, UnavailableError
from ...core.http_rules import user_agent
from ...core.model_ids import aliases_among
from ...core.progress import SILENT, Progress
from ...core.records import Record
from ...core.settings import Settings
from ...core.sightings import ENDPOINT, MODELS_DEV, OPENROUTER, Sighting
from ...llm.routes import EVERY_MODEL, endpoint_names, find_route
from ...storage import watch as stored
from ...storage.claims import lock_for_transaction
from ...storage.database import Database
from ...storage.jobs import clock
from .catalogs import Catalog, endpoint_listing, read_models_dev, read_openrouter
from .fetching import fetch_json, read_model_list
from .roster import Due, due_among, roster

_TASK = "Reading lists of models"


class WatchSummary(Record):
    # Those that were read, and the models on them.
    endpoints: int = 0
    listed: int = 0
    # Endpoints read for the first time, whose models were only recorded.
    first_looks: tuple[str, ...] = ()
    # Each new model is in one of the next three too, unless it was ignored beforehand.
    new: tuple[str, ...] = ()
    tracked: tuple[str, ...] = ()
    waiting: tuple[str, ...] = ()
    skipped: dict[str, str] = {}
    # Everything that is due, new or not.
    due: tuple[Due, ...] = ()
    # By endpoint: why its list could not be read.
    problems: dict[str, str] = {}
    # Why a catalogue was not read. What it said before is kept.
    notes: tuple[str, ...] = ()


class _List(NamedTuple):
    address: str
    entries: Mapping[str, Mapping[str, Any]]


async def look_for_models(
    settings: Settings, database: Database, progress: Progress = SILENT
) -> WatchSummary:
    """An endpoint or catalogue that cannot be read is named in the summary, and the rest are still read."""
    lists: dict[str, _List] = {}
    catalogs: dict[str, Catalog] = {}
    problems: dict[str, str] = {}
    notes: list[str] = []

    async def read_endpoint(name: str) -> None:
        try:
            route = find_route(settings, f"{EVERY_MODEL}@{name}")
            lists[name] = _List(route.address, await read_model_list(route))
        except LiveMedBenchError as error:
            problems[name] = f"The models of the endpoint {name} cannot be listed: {str(error).rstrip('.')}."

    async def read_catalog(name: str, url: object, read: Callable[[Any], Catalog], contact: str) -> None:
        try:
            headers = {"User-Agent": user_agent(contact)}
            catalogs[name] = read(await fetch_json(httpx.URL(str(url)), headers, follow_redirects=True))
        except UnavailableError as error:
            notes.append(f"{name} cannot be read: {error}. What it said before is kept.")

    watch, endpoints = settings.watch, settings.endpoints
    reads = [read_endpoint(n) for n in endpoint_names(settings) if n not in endpoints or endpoints[n].watch]
    if reads and watch.catalogs and settings.contact:
        reads.append(read_catalog(OPENROUTER, watch.openrouter_url, read_openrouter, settings.contact))
        reads.append(read_catalog(MODELS_DEV, watch.models_dev_url, read_models_dev, settings.contact))
    elif reads and watch.catalogs:
        notes.append("OpenRouter and models.dev are not asked for dates and prices until `contact` is set.")
    began = await database.run(clock)
    progress.start(_TASK)
    await asyncio.gather(*reads)
    progress.finish(_TASK)
    summary = await database.run(_record, settings, began, lists, catalogs, problems)
    return summary.model_copy(update={"notes": tuple(sorted(notes))})


def _record(
    connection: Connection,
    settings: Settings,
    began: datetime,
    lists: Mapping[str, _List],
    catalogs: Mapping[str, Catalog],
    problems: dict[str, str],
) -> WatchSummary:
    # Of two looks at once, only one finds a model new.
    lock_for_transaction(connection, "watch")
    endpoints, before = stored.load_endpoints(connection), stored.load_sightings(connection)
    after, first_looks = dict(before), []
    # An endpoint that is no longer watched has no problem either.
    for name, problem in (dict.fromkeys(endpoints) | problems).items():
        stored.save_endpoint(
            connection, endpoints.get(name, stored.WatchedEndpoint(name))._replace(problem=problem)
        )
    for name, found in sorted(lists.items()):
        last = endpoints.get(name, stored.WatchedEndpoint(name))
        if last.read_at and last.read_at > began:
            continue  # A later look has overtaken this one.
        if is_first := last.address != found.address:
            first_looks.append(name)
        stored.save_endpoint(connection, stored.WatchedEndpoint(name, found.address, began))
        known = {one.id: one for one in before.values() if one.endpoint == name}
        after |= {(name, one.id): one for one in _compare(name, known, found, began, is_first)}
    for key, one in after.items():
        said = {name: listing for name, c in catalogs.items() if (listing := c.find(one.address, one.id))}
        after[key] = one.model_copy(update={"listings": one.listings | said})
    stored.save_sightings(connection, (one for key, one in after.items() if one != before.get(key)))

    entries = roster(connection, settings)
    appeared = {key for key, one in after.items() if one.is_new and key not in before}
    new = [entry for entry in entries if (entry.endpoint, entry.id) in appeared]
    return WatchSummary(
        endpoints=len(lists),
        listed=sum(len(found.entries) for found in lists.values()),
        first_looks=tuple(first_looks),
        new=tuple(entry.name for entry in new),
        tracked=tuple(entry.name for entry in new if entry.tracked),
        waiting=tuple(entry.name for entry in new if entry.state == "waiting"),
        skipped={entry.name: entry.detail for entry in new if entry.state == "skipped"},
        due=tuple(due_among(entries)),
        problems=dict(sorted(problems.items())),
    )


def _compare(
    endpoint: str, known: Mapping[str, Sighting], found: _List, now: datetime, is_first: bool
) -> list[Sighting]:
    """A model that has left the list is remembered, so that it is not new when it returns."""
    sightings = [
        one.model_copy(update={"listed": False}) for one in known.values() if one.id not in found.entries
    ]
    aliases = aliases_among(found.entries)
    for model_id, entry in found.entries.items():
        one = known.get(model_id) or Sighting(
            endpoint=endpoint,
            id=model_id,
            address=found.address,
            first_seen=now,
            is_new=not is_first,
            alias_of=aliases.get(model_id),
        )
        listings = one.listings | {ENDPOINT: endpoint_listing(entry)}
        sightings.append(
            one.model_copy(update={"address": found.address, "listed": True, "listings": listings})
        )
    return sightings
