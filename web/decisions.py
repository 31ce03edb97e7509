"""What a curator's buttons do. A refusal shows the page again, with all that was typed."""

from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from fastapi import APIRouter, Response

from ..core.errors import BadInputError
from ..core.review import CaseFilter, ConflictError
from ..stages.review import decisions as review
from ..stages.review import undoing
from ..stages.review.decisions import STALE, DoubtsError
from ..stages.review.drafts import Draft, DraftCriterion
from ..stages.review.files import skip_case
from .cases import case_page, edit_page
from .filters import Wanted, kept
from .lists import next_case
from .rendering import link
from .visits import Curator, Visit

router = APIRouter()


def _request(visit: Visit) -> review.Request:
    return review.Request(visit.account, visit.field("id"), visit.field("stamp"), visit.field("note"))


def _number(visit: Visit, name: str) -> int:
    typed = visit.field(name)
    if not typed.isdecimal() or len(typed) > 18:
        raise BadInputError(f"The form has no valid {name}.")
    return int(typed)


def _stay(visit: Visit, wanted: CaseFilter, notice: str = "") -> Response:
    return visit.redirect(link("/case", id=visit.field("id"), **kept(wanted)), notice)


def _move_on(visit: Visit, wanted: CaseFilter) -> Response:
    """Someone who was browsing, and not working through the queue, stays with the case."""
    return next_case(visit, wanted) if visit.field("queued") else _stay(visit, wanted)


def _refusal(visit: Visit, wanted: CaseFilter, error: BadInputError) -> Response:
    status = 409 if isinstance(error, ConflictError) else 400
    return case_page(visit, wanted, visit.field("id"), str(error), status)


def _decide(
    visit: Visit, wanted: CaseFilter, decision: Callable[..., None], *arguments: Any
) -> Response | None:
    """The page that says why not, if the decision is refused."""
    try:
        visit.database.call(decision, _request(visit), *arguments)
    except BadInputError as error:
        return _refusal(visit, wanted, error)
    return None


def _submit(visit: Visit, wanted: CaseFilter, draft: Draft | None, accept: bool) -> Response:
    try:
        edited = visit.database.call(review.submit, _request(visit), draft, accept, visit.fields("confirmed"))
    except BadInputError as error:
        if isinstance(error, ConflictError) and not draft:
            return _refusal(visit, wanted, error)
        doubts = error.doubts if isinstance(error, DoubtsError) else ()
        clashes = isinstance(error, ConflictError) or any(doubt.reason == STALE for doubt in doubts)
        return edit_page(visit, wanted, visit.field("id"), draft, str(error), doubts, 409 if clashes else 400)
    if accept:
        return _move_on(visit, wanted)
    return _stay(visit, wanted, "" if edited else "Nothing was changed.")


@router.post("/case/accept")
def accept(visit: Curator, wanted: Wanted) -> Response:
    return _submit(visit, wanted, None, accept=True)


@router.post("/case/edit")
def edit(visit: Curator, wanted: Wanted) -> Response:
    rows = zip_longest(*map(visit.fields, DraftCriterion._fields), fillvalue="")
    texts = {name: visit.field(name) for name in Draft._fields if name != "criteria"}
    draft = Draft(**texts, criteria=tuple(DraftCriterion(*row) for row in rows if row[0].strip()))
    return _submit(visit, wanted, draft, accept=visit.field("then") == "accept")


@router.post("/case/reject")
def reject(visit: Curator, wanted: Wanted) -> Response:
    return _decide(visit, wanted, review.reject, visit.field("rejection")) or _move_on(visit, wanted)


@router.post("/case/flag")
def flag(visit: Curator, wanted: Wanted) -> Response:
    return _decide(visit, wanted, review.flag) or _stay(visit, wanted)


@router.post("/case/rescue")
def rescue_case(visit: Curator, wanted: Wanted) -> Response:
    return _decide(visit, wanted, review.rescue_case) or _stay(visit, wanted)


@router.post("/case/skip")
def skip(visit: Curator, wanted: Wanted) -> Response:
    visit.database.call(skip_case, visit.account, visit.field("id"))
    return next_case(visit, wanted)


@router.post("/case/vouch")
def vouch(visit: Curator, wanted: Wanted) -> Response:
    try:
        cleared = visit.database.call(review.vouch, _request(visit), _number(visit, "message"))
    except BadInputError as error:
        return _refusal(visit, wanted, error)
    return _stay(visit, wanted, f"Cases no longer flagged for this physician: {cleared:,}.")


@router.post("/thread/rescue")
def rescue_thread(visit: Curator, wanted: Wanted) -> Response:
    thread_id = _number(visit, "id")
    visit.database.call(review.rescue_thread, visit.account, thread_id, visit.field("note"))
    return visit.redirect(link("/thread", id=thread_id, **kept(wanted)))


@router.post("/undo")
def undo(visit: Curator, wanted: Wanted) -> Response:
    undone = visit.database.call(undoing.undo, visit.account, _number(visit, "decision"))
    path, key = ("/case", undone.case_id) if undone.case_id else ("/thread", undone.thread_id)
    return visit.redirect(link(path, id=key, **kept(wanted)), "Undone.")
