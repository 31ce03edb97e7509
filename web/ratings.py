"""A rater's blind work: on the site, or offline in a spreadsheet."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, HTTPException, Response
from sqlalchemy import Connection
from starlette.datastructures import UploadFile

from ..core.errors import BadInputError
from ..core.studies import VALIDITY, Rater, Rating, Study
from ..stages.studies.drawing import require_study
from ..stages.studies.rating import (
    LONGEST_NOTE,
    load_blind,
    next_unfinished,
    read_answers,
    require_item,
    save_ratings,
)
from ..stages.studies.returns import SheetError, read_sheet
from ..stages.studies.sheets import write_sheet
from ..storage import studies as store
from ..storage.copies import Copy, record_copy
from .rendering import link
from .studies import Number, open_study_page, workbook
from .visits import Curator, Visit

router = APIRouter(prefix="/studies")


def _acting_for(connection: Connection, visit: Visit, study: Study, rater_id: int) -> Rater:
    """Oneself. A maintainer may also carry others' sheets, unless that would unblind their own ratings."""
    raters, me = {rater.id: rater for rater in store.list_raters(connection, study.id)}, visit.account
    if rater_id != me.id and (me.id in raters or not me.may("maintainer")):
        raise HTTPException(
            403,
            "That is another rater's sheet, and raters work blind. Only a maintainer who does not rate in "
            "this study may handle it. A rater's own sheet is on the study's page.",
        )
    if rater_id not in raters:
        raise HTTPException(403, "Only the raters of a study can rate in it.")
    return raters[rater_id]


@router.get("/rate")
def rating_form(visit: Curator, id: Number, case: Number | None = None) -> Response:
    with visit.database.transaction() as connection:
        study = require_study(connection, id)
        rater = _acting_for(connection, visit, study, visit.account.id)
        positions = store.list_positions(connection, id)
        if study.closed_at or not positions:
            return visit.redirect(link("/studies/study", id=id))
        position = case or next_unfinished(connection, id, rater.id) or positions[0]
        return visit.page(
            "studies/rate.html",
            study=study,
            rater=rater,
            positions=positions,
            item=require_item(connection, id, position),
            own=store.load_ratings(connection, id, rater.id, position).get(position, Rating()),
            longest_note=LONGEST_NOTE,
            validity=VALIDITY,
        )


@router.post("/rate")
def rate(visit: Curator, id: Number, case: Number) -> Response:
    with visit.database.transaction() as connection:
        rater = _acting_for(connection, visit, require_study(connection, id), visit.account.id)
        questions = require_item(connection, id, case).questions
        rating = Rating(read_answers(questions, visit.field), visit.field("note").strip())
        save_ratings(connection, id, rater.id, {case: rating}, clear_notes=True)
        finished = case in store.finished_positions(connection, id, rater.id)
        following = next_unfinished(connection, id, rater.id, case)
    notice = f"Case {case} is saved{'' if finished else ', with questions still open'}."
    address = link("/studies/rate", id=id, case=following) if following else link("/studies/study", id=id)
    return visit.redirect(address, notice)


@router.get("/sheet.xlsx")
def download_sheet(visit: Curator, id: Number, rater: Number) -> Response:
    with visit.database.transaction() as connection:
        study = require_study(connection, id)
        if study.closed_at:
            raise BadInputError("The study is closed. Its page has a workbook of the results.")
        owner = _acting_for(connection, visit, study, rater)
        items, own = load_blind(connection, id), store.load_ratings(connection, id, rater)
        # So that a withdrawal can say who holds the text.
        record_copy(
            connection, Copy("sheet", f"study {id}, for {owner.name}"), [item.case.key for item in items]
        )
    return workbook(write_sheet(study, owner, items, own), f"study-{id}-{owner.name}")


@router.post("/sheet")
def upload_sheet(visit: Curator, id: Number) -> Response:
    study, upload = visit.database.call(require_study, id), visit.form.get("file")
    if study.closed_at:
        raise BadInputError("Nothing was saved: the study is closed.")
    if not (isinstance(upload, UploadFile) and upload.filename):
        return open_study_page(visit, study, "Choose the file to send.")
    raters, items = visit.database.call(store.list_raters, id), visit.database.call(load_blind, id)
    with TemporaryDirectory() as folder:
        # The reader goes by the name's ending, and quotes the name in its messages.
        path = Path(folder, re.sub(r"[^\w. -]", "_", upload.filename)[-60:].lstrip(".") or "sheet")
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        try:
            returned = read_sheet(path, study, raters, items)
        except SheetError as error:
            return open_study_page(visit, study, str(error), error.problems)
    with visit.database.transaction() as connection:
        rater = _acting_for(connection, visit, study, returned.rater.id)
        saved = save_ratings(connection, id, rater.id, returned.ratings, clear_notes=False)
    left_out = (
        f" Rows on withdrawn cases were left out: {returned.withdrawn:,}." if returned.withdrawn else ""
    )
    notice = f"The ratings of {rater.name} are saved: {saved.new:,} new, {saved.changed:,} changed.{left_out}"
    return visit.redirect(link("/studies/study", id=id), notice)
