"""Invented ratings, out and back as spreadsheets."""

import csv
import io
from email import message_from_string

import openpyxl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from livemedbench.core.cases import Turn
from livemedbench.stages.studies.workbook import WRAPPED, Workbook
from livemedbench.storage.studies import load_ratings
from support.cases import invent_case, invent_cases, store_cases
from support.site import words
from support.studies import draw, evaluated, rate_all, sheet_of

HOSTILE = [
    "=1+1",
    "@SUM(A1)",
    "<r><t>x</t></r>",
    "<script>alert(1)</script>",
    "http://a.invalid",
    "a\x07_x0041_",
]


class Desk:
    """A maintainer who carries the sheets of study 1."""

    def __init__(self, site):
        self.site, self.client = site, site.client("maintainer")

    def download(self, name="Ana", study=1):
        return self.client.get(
            f"/studies/sheet.xlsx?id={study}&rater={self.site.account('curator', name).id}"
        )

    def row_keys(self, name="Ana", study=1):
        return [row[6] for row in list(sheet_of(self.download(name, study)).values)[2:] if row[6]]

    def send(self, content, name="sheet.xlsx"):
        return self.client.submit("/studies/sheet?id=1", files={"file": (name, content)})

    def send_rows(self, rows, encoding="utf-8", **dialect):
        csv.writer(text := io.StringIO(), **dialect).writerows([("KEY", "Your Rating", "Note"), *rows])
        return self.send(text.getvalue().encode(encoding), "评分.csv")

    def stored(self, name="Ana"):
        return self.site.database.call(load_ratings, 1, self.site.account("curator", name).id)


@pytest.fixture
def desk(site, database):
    verdicts = evaluated(database, invent_cases(3))
    draw(site, 3)
    desk = Desk(site)
    desk.verdicts = verdicts
    return desk


def test_each_question_offers_its_own_choices_and_no_other_row_does(desk):
    sheet = sheet_of(desk.download())
    lists = sheet.data_validations.dataValidation
    for row in sheet.iter_rows(min_row=3):
        offered = [one.formula1 for one in lists if row[4].coordinate in one.sqref]
        key = row[6].value
        assert offered == ([] if not key else ['"yes,no"'] if key[-1].isdigit() else ['"2,1,0"'])
        assert (row[4].number_format == "@") == bool(key)


def test_a_sheet_comes_back_as_it_went(desk, site, database):
    rate_all(site, 1, "Ana", desk.verdicts)
    site.client("curator", "Ana").submit("/studies/rate?id=1&case=2", note="=存疑\nTwo lines")
    before, sheet = desk.stored(), desk.download().content
    assert "0 new, 0 changed" in words(desk.send(sheet))
    with database.transaction() as connection:
        connection.exec_driver_sql("TRUNCATE study_ratings, study_notes")
    desk.send(sheet)
    assert desk.stored() == before and desk.stored("Bo") == {}


def test_ratings_are_read_as_people_type_them(desk):
    narrative, advice, valid1, valid2, *_ = keys = desk.row_keys()
    met1 = next(key for key in keys if key.endswith("-1-met1"))
    rows = [
        (met1.upper(), "Not met", "见第二段"),
        (valid2, " YES ", ""),
        (),
        (valid1, "否", ""),
        (advice, "1,0", ""),
    ]
    assert "5 new" in words(
        desk.send_rows([*rows, (narrative, "２", "病史完整，可以回答。")], "gb18030", delimiter=";")
    )
    answers = {"narrative": 2, "advice": 1, "valid1": 0, "valid2": 1, "met1": 0}
    note = "Criterion 1: 见第二段\n病史完整，可以回答。"
    assert desk.stored() == {1: (answers, note)}
    assert "0 new, 1 changed" in words(desk.send_rows([(narrative, "", ""), (advice, "Unacceptable", "")]))
    assert desk.stored() == {1: (answers | {"advice": 0}, note)}


def test_a_file_with_any_error_stores_nothing(desk, site):
    narrative, advice, valid1, *_ = desk.row_keys()
    draw(site, 3)
    for row, problem in [
        ((advice, "3", ""), "'3' is not a rating"),
        ((advice, "yes", ""), "'yes' is not a rating"),
        ((advice, "-1", ""), "'-1' is not a rating"),
        ((valid1, "2", ""), "Write yes or no"),
        ((valid1, "yes?", ""), "is not a rating"),
        ((narrative, "0", ""), "and another rating"),
        (("", "1", ""), "no key"),
        (("<b>7</b>", "1", ""), "'<b>7</b>' is not a key"),
        ((valid1 + "99", "1", ""), "no question"),
        ((advice.replace("-1-", "-4-"), "1", ""), "no question"),
        ((desk.row_keys("Bo")[1], "1", ""), "another rater's sheet"),
        ((desk.row_keys(study=2)[1], "1", ""), "another study"),
    ]:
        listed = words(desk.send_rows([(narrative, "2", "Fine."), row]), ".problems")
        assert problem in listed and "评分.csv, row 3" in listed
    assert "over 10,000" in words(desk.send_rows([(narrative, "2", "x" * 10_001)]))
    assert "Later rows were not read" in words(desk.send_rows([(advice, "9", "")] * 50))
    assert "holds no rating" in words(desk.send(desk.download().content))
    assert "damaged" in words(desk.send(b"not a workbook", "../sheet.xlsx"))
    assert "no column for key" in words(desk.send(b"a,b\n1,2\n", "sheet.csv"))
    file = {"file": ("sheet.csv", f"key,rating\n{narrative},2")}
    assert site.client("curator", "Bo").submit("/studies/sheet?id=1", files=file).status_code == 403
    assert desk.stored() == desk.stored("Bo") == {}


def test_rows_on_a_withdrawn_case_are_left_out(desk, cli):
    rows = [(key, "1", "A note.") for key in desk.row_keys() if key.endswith("narrative")]
    cli("withdraw", "invented-0")
    assert "2 new, 0 changed. Rows on withdrawn cases were left out: 1." in words(desk.send_rows(rows))
    assert len(desk.stored()) == 2


def test_formulas_and_markup_stay_text_and_long_text_stays_whole(site, database):
    rubric = [{"criterion": text, "points": 1} for text in HOSTILE]
    evaluated(database, [invent_case(case_id="=id", narrative="=A1", rubric=rubric)], answer="长" * 40_000)
    draw(site, 1, raters=["=Ana"])
    desk, ana = Desk(site), site.client("curator", "=Ana")
    assert all(text in words(ana.get("/studies/rate?id=1")) for text in HOSTILE[:-1])
    ana.submit("/studies/rate?id=1&case=1", narrative=1, note="=cmd")
    blind = sheet_of(desk.download("=Ana"))
    desk.client.submit("/studies/close?id=1", early="yes")
    results = sheet_of(ana.get("/studies/results.xlsx?id=1"))
    for sheet, texts in ((blind, {"=A1", "=cmd", *HOSTILE[:-1]}), (results, {"=id", "=cmd"})):
        cells = [cell for row in sheet.iter_rows() for cell in row if cell.value is not None]
        assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
        assert texts <= {unescape(str(cell.value)).strip() for cell in cells}
    assert str(list(blind.values)).count("长") == 40_000


_AWKWARD = st.sampled_from([*HOSTILE[:-1], "_x", "000D", "\x07", "\r\n", "\uffff", " ", "&amp;", "]]>", "长"])
_CELLS = st.none() | st.integers(-99, 10**9) | st.just(2.5) | st.lists(_AWKWARD, min_size=1).map("".join)


@given(st.lists(st.lists(_CELLS, min_size=3, max_size=3), max_size=5))
def test_a_workbook_holds_what_was_written(rows):
    book = Workbook("Invented", [9] * 30, WRAPPED, frozen_rows=1)
    rows = [["Name"] * 30, *(row * 10 for row in rows), ["End"] * 30]
    for row in rows:
        book.add_row(row)
    sheet = openpyxl.load_workbook(io.BytesIO(book.finish()), read_only=True).active
    cells = [cell for row in sheet.iter_rows() for cell in row if cell.value is not None]
    assert all(cell.data_type in "sn" and cell.style_array.quotePrefix for cell in cells)
    # openpyxl drops the mark that keeps such text from being read as a character's code.
    assume("_x000D" not in "".join(str(cell) for row in rows for cell in row))
    read = [[unescape(one) if isinstance(one, str) else one for one in row] for row in sheet.values]
    # A space after it keeps the library from taking such text for XML.
    assert read == [[f"{one} " if str(one).endswith("</r>") else one for one in row] for row in rows]


@pytest.mark.parametrize("word", ["word ", "长", "a" * 3000 + " ", "line\n"])
def test_a_long_response_runs_on_in_further_rows(site, database, word):
    evaluated(database, invent_cases(1), answer=(answer := word * (9000 // len(word))))
    draw(site, 1)
    sheet = sheet_of(Desk(site).download())
    cells = [row[2] for row in sheet.iter_rows() if row[1].value == "Response"]
    pieces = [cell.value for cell in cells]
    # A full row has 16 lines, of 15 points each.
    assert 240 <= sheet.row_dimensions[cells[0].row].height <= 409
    assert "".join("".join(pieces).split()) == "".join(answer.split())
    assert all(len(piece) <= 1280 and piece.count("\n") < 16 for piece in pieces)
    assert len(word) != 5 or {*" ".join(pieces).split()} == {word.strip()}


def test_a_conversation_with_no_advice_can_be_rated(site, database):
    turns = [Turn(role="user", content="My ear hurts."), Turn(role="assistant", content="Since when?")]
    rubric = [{"criterion": "Asks?", "points": 2.5}]
    store_cases(database, [invent_case(narrative="", doctor_advice="", conversation=turns, rubric=rubric)])
    draw(site, 1)
    desk = Desk(site)
    assert "Since when?" in words(site.client("curator", "Ana").get("/studies/rate?id=1"))
    assert "Ana 1 of 1" in words(desk.send_rows([(key, "1", "") for key in desk.row_keys()]))


def test_a_sheet_is_named_for_its_rater(site, database):
    store_cases(database, invent_cases(1))
    draw(site, 1, raters=['王芳 "A/B"'])
    header = Desk(site).download('王芳 "A/B"').headers["Content-Disposition"]
    assert header.isascii()
    assert message_from_string(f"Content-Disposition: {header}").get_filename() == 'study-1-王芳 "A/B".xlsx'
