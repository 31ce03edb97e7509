"""Models that the leaderboard cannot rank together, because the judge changed between their runs."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import Connection

from ...core.errors import BadInputError
from ...core.model_facts import known_model
from ...core.settings import Settings
from ...llm.model import last_identity
from ...llm.routes import find_route
from ...storage import watch as stored
from ...storage.ledger import load_notes
from ...storage.releases import list_releases
from ..evaluation.engine import grading_by
from ..evaluation.options import DEFAULTS, Panel


class Stranded(NamedTuple):
    release: str
    # Those with no run that the configured judges, as they are now, have graded.
    models: set[str]
    # Those of them to regrade unasked. Nothing is spent on an ignored model, or for its sake.
    due: set[str]


def find_stranded(connection: Connection, settings: Settings) -> Stranded | None:
    """On the newest release that the configured judges have graded.

    While all models there share one grading, even an outdated one, nothing is worth paying for.
    """
    panel = Panel.chosen(settings, None, DEFAULTS)
    runs = [run for run in stored.whole_runs(connection) if {*run.judges} == {*panel.judges}]
    graded = {run.release for run in runs}
    releases = [one for one in list_releases(connection) if graded & {*one.lineage} and not one.corrected_by]
    if not releases:
        return None
    gradings = defaultdict[str, set[str]](set)
    for run in runs:
        if run.release in releases[-1].lineage and not known_model(settings, run.model).model.searches_web:
            gradings[run.model].add(run.grading)
    if not _are_parted(list(gradings.values())):
        return None
    try:
        routes = [find_route(settings, judge) for judge in panel.judges]
    except BadInputError:
        return None
    notes = load_notes(connection)
    grading = grading_by([last_identity(route, notes) for route in routes], panel)
    models = {name for name in gradings if grading not in gradings[name]}
    ignored = {name for name, row in stored.load_choices(connection).items() if row.choice == "ignored"}
    is_wanted = _are_parted([gradings[name] for name in gradings.keys() - ignored])
    return Stranded(releases[-1].name, models, models - ignored if is_wanted else set())


def _are_parted(gradings: list[set[str]]) -> bool:
    return bool(gradings) and not set.intersection(*gradings)
