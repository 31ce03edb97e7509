"""Ratings out, as workbooks in which all text stays text."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from itertools import groupby
from typing import Any

from xlsxwriter import Workbook

from ...core.records import digest
from ...core.studies import BlindItem, Question, RatedItem, Rater, Rating, Study
from ...core.text import has_chinese

_WIDTHS = {"Case": 6, "Part": 20, "Text": 80, "Question": 34, "Your rating": 12, "Note": 30, "Key": 24}
_RATING_COLUMN = 4
# A row can be only so tall, so longer text runs on in the next.
_LINES_A_ROW = 16


def sheet_code(study: Study, rater: Rater) -> str:
    """Begins each row's key, so that a sheet cannot be taken for another study's or another rater's."""
    return "k" + digest([study.id, study.created_at.timestamp(), rater.id])[:6]


def _write_row(
    sheet: Any, number: int, cells: Sequence[str | int | None], style: Any = None, first: int = 0
) -> None:
    """Without a style, a cell has its column's, and so an empty one need not be written."""
    for column, cell in enumerate(cells, first):
        if isinstance(cell, int | float):
            sheet.write_number(number, column, cell, style)
        elif not cell:
            if style:
                sheet.write_blank(number, column, None, style)
        else:
            # Unlike `write`, this makes no formula or link. The library would pass <r>...</r> on as XML.
            sheet.write_string(number, column, f"{cell} " if cell.endswith("</r>") else cell, style)


def _pieces(text: str) -> list[str]:
    """Each fits one row. They break between paragraphs where they can."""
    width = _WIDTHS["Text"] // (2 if has_chinese(text) else 1)
    pieces, lines, most = [""], 0, width * _LINES_A_ROW
    for paragraph in text.splitlines():
        for part in textwrap.wrap(paragraph, most) if len(paragraph) > most else [paragraph]:
            needed = len(part) // width + 1
            if lines and lines + needed > _LINES_A_ROW:
                pieces, lines = [*pieces, ""], 0
            pieces[-1] += f"{part}\n"
            lines += needed
    return [piece.strip() for piece in pieces if piece.strip()] or ["(empty)"]


def _lines(item: BlindItem) -> Iterator[tuple[str, str, Question | None]]:
    """Each row's part, text and question, in the order of reading."""
    case, asked = item.case, {question.key: question for question in item.questions}
    story = [(turn.role.capitalize(), turn.content) for turn in case.conversation]
    story = story or [("Narrative", case.narrative), ("Patient's question", case.core_request)]
    parts: list[tuple[str, str, str]] = [(part, text, "") for part, text in story[:-1]]
    parts += [(*story[-1], "narrative")]
    parts += [("Advice", case.doctor_advice, "advice")] if "advice" in asked else []
    criteria = [
        (f"Criterion {number} ({one.points:+g})", one.criterion, number)
        for number, one in enumerate(case.rubric, 1)
    ]
    parts += [(part, text, f"valid{number}") for part, text, number in criteria]
    if item.response is not None:
        parts += [("Response", item.response, "")]
        parts += [(part, text, f"met{number}") for part, text, number in criteria]
    for part, text, key in parts:
        *first, last = _pieces(text)
        yield from ((part, piece, None) for piece in first)
        yield part, last, asked.get(key)


def _typed(question: Question, answer: int) -> str | int:
    return question.choices[answer].lower() if question.number else answer


def write_sheet(study: Study, rater: Rater, items: Sequence[BlindItem], own: Mapping[int, Rating]) -> bytes:
    """One rater's questions, with what that rater has answered so far."""
    file, code = BytesIO(), sheet_code(study, rater)
    with Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Ratings")
        base = {"text_wrap": True, "valign": "top", "align": "left", "quote_prefix": True}
        plain, bold = workbook.add_format(base), workbook.add_format(base | {"bold": True, "bottom": 1})
        # As text, so that a note that begins with = or - is kept as it is typed.
        box = workbook.add_format(base | {"bg_color": "#FCF1D6", "border": 4, "num_format": "@"})
        for column, width in enumerate(_WIDTHS.values()):
            sheet.set_column(column, column, width, plain)
        guide = (
            f"Study {study.id}, for {rater.name}. Work alone. Fill in the shaded cells, and keep the keys."
        )
        sheet.write_string(0, 0, guide, workbook.add_format({"text_wrap": False, "align": "left"}))
        _write_row(sheet, 1, list(_WIDTHS), bold)
        sheet.freeze_panes(2, 0)
        number, asked = 2, []
        for item in items:
            answers, note = own.get(item.position, Rating())
            for part, text, question in _lines(item):
                cells: list[str | int | None] = [item.position, part, text]
                if question:
                    key, wording = question.key, f"{question.wording}\nWrite {question.scale}."
                    cells += [wording, None, None, f"{code}-{item.position}-{key}"]
                    rating = _typed(question, answers[key]) if key in answers else None
                    _write_row(
                        sheet, number, [rating, note if key == "narrative" else None], box, _RATING_COLUMN
                    )
                    asked.append((number, question))
                _write_row(sheet, number, cells)
                number += 1
            number += 1
        _offer_choices(sheet, asked)
    return file.getvalue()


def _offer_choices(sheet: Any, asked: Sequence[tuple[int, Question]]) -> None:
    """One list serves each stretch of adjacent rows that have the same choices."""
    for _, stretch in groupby(enumerate(asked), lambda one: (one[1][0] - one[0], one[1][1].choices)):
        rows = [row for _, row in stretch]
        (first, question), (last, _) = rows[0], rows[-1]
        allowed = {"validate": "list", "source": [_typed(question, n) for n in question.choices]}
        sheet.data_validation(first, _RATING_COLUMN, last, _RATING_COLUMN, allowed | {"show_error": False})


def write_results(raters: Sequence[Rater], items: Sequence[RatedItem]) -> bytes:
    """A row for each question, with every rater's answer, for analysis elsewhere."""
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Results")
        header = ["Case", "Case id", "Question", "Criterion", "Points", "Grader", "Ruling"]
        header += [f"{kind}: {rater.name}" for kind in ("Rating", "Note") for rater in raters]
        sheet.set_column(0, len(header), 14, workbook.add_format({"quote_prefix": True}))
        rows = (_result_row(raters, item, question) for item in items for question in item.shown.questions)
        for number, cells in enumerate([header, *rows]):
            _write_row(sheet, number, cells)
        sheet.freeze_panes(1, 0)
    return file.getvalue()


def _result_row(raters: Sequence[Rater], item: RatedItem, question: Question) -> list[Any]:
    case, answers, ruling = item.shown.case, item.answers_to(question), item.rulings.get(question.key)
    notes = item.ratings if question.kind == "narrative" else {}
    return [
        item.shown.position,
        case.key,
        question.kind,
        question.number or None,
        case.rubric[question.number - 1].points if question.number else None,
        int(item.met[question.number - 1]) if question.kind == "met" else None,
        ruling and ruling.answer,
        *(answers.get(rater.id) for rater in raters),
        *(notes.get(rater.id, Rating()).note for rater in raters),
    ]
