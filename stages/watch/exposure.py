"""Which endpoints have seen which cases."""

from datetime import datetime
from itertools import groupby

from sqlalchemy import Connection

from ...core.errors import BadInputError
from ...core.records import Record
from ...core.settings import Settings
from ...storage.cases import has_case
from ...storage.exposure import load_exposures


class Seen(Record):
    endpoint: str
    cases: int
    # Those first sent within the embargo, as it is set now.
    under_embargo: int
    first_sent: datetime
    models: list[str]
    roles: list[str]
    # Only when asked for.
    case_ids: list[str]


def seen_by_endpoints(
    connection: Connection, settings: Settings, case_id: str | None = None, *, with_ids: bool = False
) -> list[Seen]:
    if case_id is not None and not has_case(connection, case_id):
        raise BadInputError(f"There is no case {case_id!r}.")
    seen, exposures = (
        [],
        load_exposures(connection, settings.releases.embargo_days, case_id, with_ids=with_ids),
    )
    for endpoint, group in groupby(exposures, lambda one: one.endpoint):
        sent = list(group)
        cases = set().union(*(one.cases for one in sent))
        seen.append(
            Seen(
                endpoint=endpoint,
                cases=len(cases),
                under_embargo=len(set().union(*(one.cases for one in sent if one.under_embargo))),
                first_sent=min(one.first_sent for one in sent),
                models=sorted({model for one in sent for model in one.models}),
                roles=sorted({role for one in sent for role in one.roles}),
                case_ids=sorted(map(str, cases)) if with_ids else [],
            )
        )
    return seen
