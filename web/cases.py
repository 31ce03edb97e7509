"""The pages of one case: beside its thread, as a form, and against its earlier version."""

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated, Any, get_args

from fastapi import APIRouter, HTTPException, Query, Response
from sqlalchemy import Connection

from ..agents.transcript import Transcript, number_sentences
from ..core.curation import Curation, Sentence
from ..core.review import REJECTIONS, CaseFilter
from ..core.taxonomy import Axis
from ..stages.review.checks import Doubt
from ..stages.review.drafts import LABELS, Draft, draft_of
from ..stages.review.files import CaseFile, load_file, open_case, other_holder, require_head
from ..storage import review
from ..storage.curation import load_curation
from ..storage.rows import AnyRow
from ..storage.threads import load_thread
from ..storage.vouches import physicians_in
from .diffs import compare
from .filters import Wanted, kept
from .labels import EXPLANATIONS
from .rendering import link
from .visits import Curator, Viewer, Visit

router = APIRouter()


def _by_message(sentences: Sequence[Sentence]) -> dict[int | None, list[Sentence]]:
    return {message: list(group) for message, group in groupby(sentences, lambda one: one.message)}


def _why(file: CaseFile, curation: Curation, history: Sequence[AnyRow]) -> dict[str, list[str]]:
    """Each reason for which the case is queued or rejected, with its details."""
    reasons = list(file.head.queued_for)
    if file.head.status != "accepted":
        reasons += [finding.reason for finding in curation.findings if finding.rejects]
    why = {
        reason: [finding.detail for finding in curation.findings if finding.reason == reason]
        or [EXPLANATIONS.get(reason, "")]
        for reason in reasons
    }
    raised = {"flag": "curator_flag", "rescue": "rescued"}
    for one in reversed(history):
        if one.note and not one.undone and raised.get(one.action) in why:
            why[raised[one.action]] = [f"{one.name}: {one.note}"]
    return why


def _open(
    connection: Connection, visit: Visit, wanted: CaseFilter, case_id: str, editing: bool
) -> dict[str, Any]:
    """What the case's page and its form both show."""
    file = open_case(connection, visit.settings, visit.account, case_id, editing)
    head = file.head
    # The agents may have judged the same text again since the version was written.
    latest = load_curation(connection, head.thread_id).results if head.thread_id else {}
    curation = Curation.model_validate({**(file.version.proof or {}), **latest})
    history = review.history_of(connection, case_id, head.thread_id)
    return {
        "file": file,
        "head": head,
        "case": file.case,
        "thread": file.thread,
        "messages": _by_message(file.sentences),
        "curation": curation,
        "history": history,
        "why": _why(file, curation, history),
        "holder": other_holder(connection, visit.account, case_id),
        "kept": kept(wanted),
    }


def case_page(
    visit: Visit, wanted: CaseFilter, case_id: str, problem: str = "", status: int = 200
) -> Response:
    with visit.database.transaction() as connection:
        shown = _open(connection, visit, wanted, case_id, editing=False)
        shown |= {
            "versions": review.list_versions(connection, case_id),
            "physicians": physicians_in(connection, shown["head"].thread_id or 0),
            "latest": review.latest_decision_by(connection, visit.account.id),
        }
    return visit.page("case.html", status, rejections=REJECTIONS, problem=problem, **shown)


def edit_page(
    visit: Visit,
    wanted: CaseFilter,
    case_id: str,
    draft: Draft | None = None,
    problem: str = "",
    doubts: Sequence[Doubt] = (),
    status: int = 200,
) -> Response:
    shown = visit.database.call(_open, visit, wanted, case_id, editing=True)
    stamp, current = visit.field("stamp") or shown["head"].stamp, draft_of(shown["file"])
    thread = shown["thread"]
    return visit.page(
        "edit.html",
        status,
        draft=draft or current,
        stamp=stamp,
        # What saving would do to someone else's work.
        changes=compare(current, draft) if draft and stamp != shown["head"].stamp else {},
        labels={name: get_args(allowed) for name, allowed in LABELS.items()},
        axes=get_args(Axis),
        advising=[str(one.number) for one in Transcript.of(thread).physician] if thread else [],
        problem=problem,
        doubts=doubts,
        **shown,
    )


@router.get("/case")
def show_case(visit: Viewer, wanted: Wanted, id: str) -> Response:
    return case_page(visit, wanted, id)


@router.get("/case/edit")
def edit_form(visit: Curator, wanted: Wanted, id: str) -> Response:
    return edit_page(visit, wanted, id)


@router.get("/case/changes")
def show_changes(visit: Viewer, id: str, version: Annotated[int, Query(ge=2, lt=2**31)]) -> Response:
    with visit.database.transaction() as connection:
        head = require_head(connection, id)
        before, after = (load_file(connection, head, number) for number in (version - 1, version))
    changes = compare(draft_of(before), draft_of(after))
    return visit.page("changes.html", before=before, after=after, changes=changes)


@router.get("/thread")
def show_thread(visit: Viewer, wanted: Wanted, id: Annotated[int, Query(ge=1, lt=2**63)]) -> Response:
    with visit.database.transaction() as connection:
        if case_id := review.case_of_thread(connection, id):
            return visit.redirect(link("/case", id=case_id))
        thread, state = load_thread(connection, id), review.thread_state(connection, id)
        if not (thread and thread.messages and state):
            raise HTTPException(404, "There is no such thread, or its text is not kept.")
        return visit.page(
            "thread.html",
            thread_id=id,
            thread=thread,
            state=state,
            messages=_by_message(number_sentences(thread)),
            curation=load_curation(connection, id),
            history=review.history_of(connection, None, id),
            latest=review.latest_decision_by(connection, visit.account.id),
            kept=kept(wanted),
        )
