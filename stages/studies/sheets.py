"""Ratings out, as workbooks in which all text stays text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from ...core.records import digest
from ...core.studies import VALIDITY, BlindItem, Question, RatedItem, Rater, Rating, Study
from ...core.text import has_chinese
from .workbook import BOX, HEADING, LINE, WRAPPED, Cell, Workbook

_WIDTHS = {"Case": 6, "Part": 20, "Text": 80, "Question": 34, "Your rating": 12, "Note": 30, "Key": 24}
_RATING_COLUMN = 4
_ASKING = (WRAPPED, WRAPPED, WRAPPED, WRAPPED, BOX, BOX, WRAPPED)
# A row can be only so tall, so longer text runs on in the next.
_LINES_A_ROW = 16


def sheet_code(study: Study, rater: Rater) -> str:
    """Begins each row's key, so that a sheet cannot be taken for another study's or another rater's."""
    return "k" + digest([study.id, study.created_at.timestamp(), rater.id])[:6]


def _pieces(text: str) -> list[str]:
    """Each fits one row. They break between paragraphs where they can."""
    if len(text) < _WIDTHS["Text"] * 2 and "\n" not in text:
        return [text.strip() or "(empty)"]
    width = _WIDTHS["Text"] // (1 if text.isascii() or not has_chinese(text) else 2)
    pieces, lines, most = [""], 0, width * _LINES_A_ROW
    # Up to the last space that fits, if there is one.
    wrapping = re.compile(rf"\S.{{0,{most - 1}}}(?!\S)|\S{{{most}}}")
    for paragraph in text.splitlines():
        for part in wrapping.findall(paragraph) if len(paragraph) > most else [paragraph]:
            needed = len(part) // width + 1
            if lines and lines + needed > _LINES_A_ROW:
                pieces, lines = [*pieces, ""], 0
            pieces[-1] += f"{part}\n"
            lines += needed
    return [piece.strip() for piece in pieces if piece.strip()] or ["(empty)"]


def _height(text: str, column: str) -> int:
    """In lines, on the generous side. A Chinese character has three bytes, and is two wide."""
    width = (len(text) + len(text.encode())) / 2
    return int(1.15 * width / _WIDTHS[column]) + 1 + text.count("\n")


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


@cache
def _prompt(question: Question) -> tuple[str, int, str]:
    """Its cell's text and height, and the choices to offer."""
    wording = f"{question.wording}\nWrite {question.scale}."
    choices = (str(_typed(question, answer)) for answer in question.choices)
    return wording, _height(wording, "Question"), ",".join(choices)


def write_sheet(study: Study, rater: Rater, items: Sequence[BlindItem], own: Mapping[int, Rating]) -> bytes:
    """One rater's questions, with what that rater has answered so far."""
    book, code = Workbook("Ratings", [*_WIDTHS.values()], WRAPPED, frozen_rows=2), sheet_code(study, rater)
    guide = f"Study {study.id}, for {rater.name}. Work alone. Fill in the shaded cells, and keep the keys."
    book.add_row([f"{guide} {VALIDITY}"], [LINE])
    book.add_row([*_WIDTHS], [HEADING] * len(_WIDTHS))
    for item in items:
        position, (answers, note) = item.position, own.get(item.position, Rating())
        for part, text, question in _lines(item):
            lines = _height(text, "Text")
            if not question:
                book.add_row([position, part, text], lines=lines)
                continue
            key, (wording, least, choices) = question.key, _prompt(question)
            rating = _typed(question, answers[key]) if key in answers else ""
            noted = note if key == "narrative" else ""
            cells = [position, part, text, wording, rating, noted, f"{code}-{position}-{key}"]
            book.add_row(cells, _ASKING, max(lines, least))
            book.offer(_RATING_COLUMN, choices)
        book.add_row([])
    return book.finish()


def write_results(names: Mapping[int, str], items: Sequence[RatedItem]) -> bytes:
    """A row for each question, with the answer of every rater in `names`, for analysis elsewhere."""
    header = ["Case", "Case id", "Question", "Criterion", "Points", "Grader", "Ruling"]
    header += [f"{kind}: {name}" for kind in ("Rating", "Note") for name in names.values()]
    book = Workbook("Results", [14] * len(header), LINE, frozen_rows=1)
    book.add_row(header, [HEADING] * len(header), lines=2)
    for item in items:
        ratings = [item.ratings.get(rater, Rating()) for rater in names]
        for question in item.questions:
            key, kind, number = question.key, question.kind, question.number
            ruling = item.rulings.get(key)
            cells: list[Cell] = [
                item.position,
                item.case_id,
                kind,
                number or None,
                item.points[number - 1] if number else None,
                int(item.met[number - 1]) if kind == "met" else None,
                ruling and ruling.answer,
            ]
            cells += [one.answers.get(key) for one in ratings]
            book.add_row(cells + [one.note or None for one in ratings] if kind == "narrative" else cells)
    return book.finish()
