"""Drawing a study, following it, and reading and adjudicating its results."""

import secrets
from collections.abc import Sequence
from typing import Annotated, Any, get_args
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import ValidationError
from sqlalchemy import Connection

from ..core.errors import BadInputError, describe_invalid
from ..core.studies import RatedItem, Stratum, Study
from ..core.taxonomy import LANGUAGE_NAMES
from ..stages.studies.audit import read_audit
from ..stages.studies.drawing import MOST_CASES, Design, draw_study, list_pools, require_study
from ..stages.studies.rating import read_answers, require_item
from ..stages.studies.results import (
    Line,
    Listing,
    blind_positions,
    differences_in,
    load_rated,
    read_findings,
    rule,
)
from ..stages.studies.sheets import write_results
from ..storage import studies as store
from ..storage.accounts import list_accounts
from .rendering import link
from .visits import Curator, Maintainer, Viewer, Visit

router = APIRouter(prefix="/studies")

Number = Annotated[int, Query(ge=1, lt=2**31)]


def workbook(content: bytes, name: str) -> Response:
    return Response(
        content,
        media_type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        headers={"Content-Disposition": f"attachment; filename*=utf-8''{quote(name, safe='')}.xlsx"},
    )


def _standings(connection: Connection, visit: Visit, studies: Sequence[Study]) -> list[dict[str, Any]]:
    ids = [study.id for study in studies]
    raters, sizes = store.raters_by_study(connection, ids), store.count_items(connection, ids)
    return [
        {
            "study": study,
            "raters": raters[study.id],
            "size": sizes[study.id],
            "mine": next((rater for rater in raters[study.id] if rater.id == visit.account.id), None),
        }
        for study in studies
    ]


def _standing(connection: Connection, visit: Visit, study: Study) -> dict[str, Any]:
    return _standings(connection, visit, [study])[0]


@router.get("")
def show_studies(visit: Viewer) -> Response:
    with visit.database.transaction() as connection:
        studies = _standings(connection, visit, store.list_studies(connection))
        audit = read_audit(connection)
    return visit.page("studies/list.html", studies=studies, audit=audit)


def _design_page(visit: Visit, typed: dict[str, Any], problem: str = "") -> Response:
    return visit.page(
        "studies/new.html",
        400 if problem else 200,
        pools=visit.database.call(list_pools),
        curators=[
            one for one in visit.database.call(list_accounts) if one.may("curator") and not one.disabled
        ],
        strata={name: name.capitalize() or "Nothing: a simple random sample" for name in get_args(Stratum)},
        languages={"": "Both", **LANGUAGE_NAMES},
        most=MOST_CASES,
        typed=typed,
        problem=problem,
    )


@router.get("/new")
def design_form(visit: Maintainer) -> Response:
    return _design_page(
        visit,
        {
            "pool": "",
            "size": 50,
            "seed": secrets.randbelow(10**6),
            "stratum": "",
            "language": "",
            "raters": [],
        },
    )


@router.post("/new")
def draw(visit: Maintainer) -> Response:
    typed = {name: visit.field(name) for name in Design.model_fields} | {"raters": visit.fields("raters")}
    try:
        study_id = visit.database.call(draw_study, Design.model_validate(typed))
    except ValidationError as error:
        return _design_page(visit, typed, describe_invalid(error))
    except BadInputError as error:
        return _design_page(visit, typed, str(error))
    return visit.redirect(
        link("/studies/study", id=study_id), "The sample is drawn, and the raters can begin."
    )


def open_study_page(visit: Visit, study: Study, problem: str = "", problems: Sequence[str] = ()) -> Response:
    shown = visit.database.call(_standing, visit, study)
    return visit.page(
        "studies/open.html", 400 if problem else 200, problem=problem, problems=problems, **shown
    )


@router.get("/study")
def show_study(visit: Viewer, id: Number, whole: Listing | None = None) -> Response:
    """Of each list but the `whole` one, only the beginning is shown."""
    with visit.database.snapshot() as snapshot:
        study = require_study(snapshot, id)
        if study.closed_at:
            return _results_page(snapshot, visit, study, whole)
    return open_study_page(visit, study)


def _results_page(snapshot: Connection, visit: Visit, study: Study, whole: Listing | None) -> Response:
    findings, blind = read_findings(snapshot, study), blind_positions(snapshot, study, visit.account.id)
    lists: dict[Listing, list[Line]] = {
        name: [one for one in lines if one.position not in blind] for name, lines in findings.lists.items()
    }
    return visit.page(
        "studies/results.html",
        study=study,
        names=store.rater_names(snapshot, study.id),
        whole=whole,
        hidden=len(blind),
        **findings._replace(lists=lists)._asdict(),
    )


@router.post("/close")
def close(visit: Maintainer, id: Number) -> Response:
    study = visit.database.call(require_study, id)
    shown = visit.database.call(_standing, visit, study)
    unfinished = any(rater.finished < shown["size"] for rater in shown["raters"])
    if unfinished and not (study.closed_at or visit.field("early")):
        return open_study_page(visit, study, "Not every rater has finished. Tick the box to close it anyway.")
    visit.database.call(store.close_study, id)
    return visit.redirect(link("/studies/study", id=id), "The study is closed.")


def _visible(
    connection: Connection, visit: Visit, study: Study, position: int | None = None
) -> list[RatedItem]:
    blind = blind_positions(connection, study, visit.account.id)
    return [item for item in load_rated(connection, study, position) if item.position not in blind]


def _one_visible(connection: Connection, visit: Visit, study: Study, position: int) -> RatedItem:
    if not (items := _visible(connection, visit, study, position)):
        raise HTTPException(404, "There is no such case, or you are rating it in an open study.")
    return items[0]


@router.get("/adjudicate")
def show_ratings(visit: Viewer, id: Number, case: Number) -> Response:
    with visit.database.transaction() as connection:
        study = require_study(connection, id)
        rated = _one_visible(connection, visit, study, case)
        item, names = require_item(connection, id, case), store.rater_names(connection, id)
    shown = differences_in(rated)._asdict()
    return visit.page("studies/adjudicate.html", study=study, item=item, rated=rated, names=names, **shown)


@router.post("/adjudicate")
def adjudicate(visit: Curator, id: Number, case: Number) -> Response:
    with visit.database.transaction() as connection:
        study = require_study(connection, id)
        rated = _one_visible(connection, visit, study, case)
        rule(connection, study, rated, visit.account.id, read_answers(rated.questions, visit.field))
        following = store.next_awaiting_ruling(connection, id, case, visit.account.id)
    address = (
        link("/studies/adjudicate", id=id, case=following) if following else link("/studies/study", id=id)
    )
    return visit.redirect(address, f"The rulings on case {case} are saved.")


@router.get("/results.xlsx")
def download_results(visit: Curator, id: Number) -> Response:
    with visit.database.transaction() as connection:
        items = _visible(connection, visit, require_study(connection, id))
        names = store.rater_names(connection, id)
    return workbook(write_results(names, items), f"study-{id}-results")
