"""Where each model stands, worked out from the database and the settings alone.

Nothing is queued: an evaluation is due for as long as its run is missing, so no lost message loses work.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple, get_args

from pydantic import Field
from sqlalchemy import Connection

from ...core.errors import BadInputError
from ...core.model_facts import SEARCHES_WEB, KnownModel, known_model, locate
from ...core.model_ids import kind_of, undated
from ...core.records import Record
from ...core.releases import Release
from ...core.settings import Settings
from ...core.settings.models import DEFAULT_ENDPOINT, LOCAL
from ...llm.embargo import explain_refusal, last_free_day, standing
from ...llm.routes import Route, find_route
from ...storage import watch as stored
from ...storage.jobs import clock
from ...storage.releases import list_releases
from ...storage.rows import AnyRow
from ..evaluation.options import DEFAULTS, Panel
from .stranded import find_stranded

# Those that need a person come first.
State = Literal["waiting", "failed", "held", "due", "evaluated", "recorded", "ignored", "skipped", "retired"]
STATES: tuple[State, ...] = get_args(State)
_KINDS = {
    "alias": "An alias, which moves from one model to another.",
    "router": "A router, which picks a model for each call.",
    "embedding": "An embedding model.",
    "audio": "An audio model.",
    "image": "An image or video model.",
    "moderation": "A moderation model.",
}


class Due(Record):
    model: str
    release: str
    # Its answers are stored, and only the judges are called.
    regrade: bool = Field(default=False, exclude=True)


class Entry(Record):
    name: str
    endpoint: str
    id: str
    state: State
    detail: str
    # Whether it is evaluated on each new release.
    tracked: bool
    # The one that it is due, held or evaluated on.
    release: str | None
    # Whether that is only for a changed judge to grade its stored answers.
    regrade: bool
    first_seen: datetime | None
    cutoff: date | None
    released: date | None
    shutdown: date | None
    input_price: float | None
    output_price: float | None
    searches_web: bool
    origins: dict[str, str]

    @property
    def is_active(self) -> bool:
        return self.tracked or self.regrade or self.state == "waiting"


class _Standing(NamedTuple):
    state: State
    detail: str
    release: str | None = None
    regrade: bool = False


def roster(connection: Connection, settings: Settings) -> list[Entry]:
    """Every model that an endpoint has listed, settings name or a run has evaluated."""
    reader = _Reader(connection, settings)
    return sorted(
        map(reader.entry, reader.names(dormant_too=True)), key=lambda one: (STATES.index(one.state), one.name)
    )


def due_evaluations(connection: Connection, settings: Settings) -> list[Due]:
    reader = _Reader(connection, settings)
    return due_among(map(reader.entry, reader.names(dormant_too=False)))


def why_no_regrading(connection: Connection, settings: Settings) -> str | None:
    return _Reader(connection, settings).why_no_regrading()


def due_among(entries: Iterable[Entry]) -> list[Due]:
    """The cheapest first, so that one dear model cannot use up the cap before the others."""
    cheapest = sorted(entries, key=lambda entry: (entry.output_price or 0, entry.name))
    return [
        Due(model=one.name, release=one.release, regrade=one.regrade)
        for one in cheapest
        if one.state == "due" and one.release
    ]


class _Reader:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection, self._settings = connection, settings
        self._now = clock(connection)
        self._sightings = stored.load_sightings(connection)
        self._choices, self._setbacks = stored.load_choices(connection), stored.load_setbacks(connection)
        self._releases = [one for one in list_releases(connection) if one.cases and not one.corrected_by]
        self._newest_posts: dict[str, date | None] = {}
        self._panel = Panel.chosen(settings, None, DEFAULTS)
        self._stranded = find_stranded(connection, settings)
        self._runs: defaultdict[str, list[AnyRow]] = defaultdict(list)
        for run in stored.whole_runs(connection):
            self._runs[run.model].append(run)

    def names(self, *, dormant_too: bool) -> set[str]:
        settings = self._settings
        names = {*settings.models, *self._runs, *self._choices}
        seen = {key for key, one in self._sightings.items() if dormant_too or one.is_new}
        for endpoint, model_id in seen - {locate(settings, name) for name in names}:
            plain = model_id != LOCAL and locate(settings, model_id) == (endpoint, model_id)
            if endpoint == DEFAULT_ENDPOINT or endpoint in settings.endpoints:
                names.add(model_id if plain else f"{model_id}@{endpoint}")
        return names

    def entry(self, name: str) -> Entry:
        known = known_model(self._settings, name, self._sightings)
        untracked = self._untracked(name, known)
        standing = untracked or self._tracked(name)
        if standing.state not in ("due", "failed"):
            standing = self._regrading(name) or standing
        return Entry(
            name=name,
            tracked=not untracked,
            first_seen=known.sighting and known.sighting.first_seen,
            origins=known.origins,
            **standing._asdict(),
            **known.model.model_dump(include=Entry.model_fields.keys() & dict(known.model).keys()),
        )

    def _untracked(self, name: str, known: KnownModel) -> _Standing | None:
        model, sighting, chosen = known.model, known.sighting, self._choices.get(name)
        if model.retired:
            return _Standing("retired", "Settings mark it as retired.")
        if model.shutdown and model.shutdown < self._now.date():
            return _Standing("retired", f"It was shut down on {model.shutdown}.")
        if sighting and not sighting.listed:
            return _Standing("retired", "Its endpoint no longer lists it.")
        if model.searches_web:
            return _Standing("skipped", SEARCHES_WEB)
        if chosen:
            return (
                None
                if chosen.choice == "approved"
                else _Standing("ignored", f"Ignored on {chosen.created_at:%Y-%m-%d}, by {chosen.chosen_by}.")
            )
        if self._was_evaluated(name):
            return None
        if not sighting:
            return _Standing("recorded", "No endpoint has listed it.")
        if sighting.alias_of:
            return _Standing("skipped", f"An alias of {sighting.alias_of}.")
        listed_as = next((listing.kind for _, listing in sighting.by_trust() if listing.kind), None)
        if kind := kind_of(sighting.id) or listed_as:
            return _Standing("skipped", _KINDS[kind])
        if not sighting.is_new:
            return _Standing("recorded", "It was there at the first look.")
        # A pattern that names an alias admits the snapshot that is evaluated in its place.
        ids = (sighting.id, undated(sighting.id))
        spellings = [name, *ids, *(f"{one}@{sighting.endpoint}" for one in ids)]
        patterns = self._settings.watch.allow
        if any(fnmatchcase(one.lower(), pattern.lower()) for one in spellings for pattern in patterns):
            return None
        return _Standing("waiting", "It is new, and not on the allow-list.")

    def _judged_runs(self, name: str) -> list[AnyRow]:
        return [run for run in self._runs.get(name, ()) if {*run.judges} == {*self._panel.judges}]

    def _was_evaluated(self, name: str) -> bool:
        """A trial of another judge or another server is not a place on the leaderboard to keep up."""
        try:
            runs = self._judged_runs(name) if name != LOCAL else []
            return any(run.address == find_route(self._settings, name).address for run in runs)
        except BadInputError:
            return False

    def _tracked(self, name: str) -> _Standing:
        if not self._releases:
            return _Standing("held", "No release has been cut.")
        newest = self._releases[-1]
        if self._is_done(name, newest):
            return _Standing("evaluated", f"Evaluated on {newest.name}.", newest.name)
        try:
            model, *panel = self._routes(name, *self._panel.judges, *self._panel.jury)
        except BadInputError as error:
            return _Standing("held", str(error), newest.name)
        release, why_older = newest, ""
        # A model on a gateway may run anywhere.
        if barred := (model if standing(model) != "no_training" else _barred(panel)):
            release = next((one for one in self._releases[::-1] if self._is_past_embargo(one.name)), None)
            why_older = "" if release is newest else explain_refusal(self._settings, barred)
        if not release or self._is_done(name, release):
            return _Standing("held", why_older, newest.name)
        if why := _lack_of_price([model, *panel]):
            return _Standing("held", why, release.name)
        due = _Standing("due", f"Due on {release.name}. {why_older}".strip(), release.name)
        return self._after_setback(name, release.name) or due

    def _regrading(self, name: str) -> _Standing | None:
        """Also for a model that is retired or not tracked, since the leaderboard ranks those too."""
        if not self._stranded or name not in self._stranded.due:
            return None
        release = self._stranded.release
        if why := self.why_no_regrading():
            return _Standing("held", why, release, regrade=True)
        due = _Standing("due", f"The judge has changed. Due to be regraded on {release}.", release)
        return (self._after_setback(name, release) or due)._replace(regrade=True)

    def why_no_regrading(self) -> str | None:
        try:
            panel = self._routes(*self._panel.judges, *self._panel.jury)
        except BadInputError as error:
            return str(error)
        barred = _barred(panel)
        if barred and self._stranded and not self._is_past_embargo(self._stranded.release):
            return explain_refusal(self._settings, barred)
        return _lack_of_price(panel)

    def _routes(self, *names: str) -> list[Route]:
        return [find_route(self._settings, name, self._sightings) for name in names]

    def _is_done(self, name: str, release: Release) -> bool:
        return any(run.release in release.lineage for run in self._judged_runs(name))

    def _is_past_embargo(self, release: str) -> bool:
        if release not in self._newest_posts:
            self._newest_posts[release] = stored.newest_post(self._connection, release)
        return (self._newest_posts[release] or date.min) <= last_free_day(self._settings)

    def _after_setback(self, name: str, release: str) -> _Standing | None:
        if not (setback := self._setbacks.get((name, release))):
            return None
        if setback.failures >= self._settings.watch.max_attempts:
            detail = f"It failed {setback.failures} times. Approve it to try again. {setback.problem}"
            return _Standing("failed", detail, release)
        cap_was_raised = setback.cap is not None and setback.cap < self._settings.budget.monthly_dollars
        if setback.retry_at > self._now and not cap_was_raised:
            return _Standing(
                "held", f"Next try at {setback.retry_at:%Y-%m-%d %H:%M} UTC. {setback.problem}", release
            )
        return None


def _barred(panel: Iterable[Route]) -> Route | None:
    """A person named the judges, and knows where they run."""
    return next((route for route in panel if standing(route) in ("unmarked", "trains")), None)


def _lack_of_price(routes: Iterable[Route]) -> str | None:
    for route in routes:
        if route.model.input_price is None or route.model.output_price is None:
            cure = f'Set input_price and output_price in [models."{route.name}"]; 0 if it is free.'
            return f"No price is known for {route.name}. {cure}"
    return None
