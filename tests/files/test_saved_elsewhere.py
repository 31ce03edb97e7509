"""Files as Excel, Numbers, Notepad and Chinese Windows save them."""

import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest

from livemedbench.core.dates import parse_moment
from livemedbench.core.errors import BadInputError
from livemedbench.core.label_files import read_labels
from livemedbench.core.result_files import read_responses, read_verdicts
from livemedbench.core.settings import load_settings
from livemedbench.core.withdrawals import read_log
from livemedbench.evidence.readers.files import Reading
from livemedbench.harvest.keywords import load_vocabulary

HEADER = ["question", "response", "criterion", "label"]
ROWS = [
    ["发烧怎么办？", "请多休息，多喝水。", "建议休息", "符合"],
    ["发烧怎么办？", "请多休息，多喝水。", "建议就医", "×"],
]
LABELLED = [("请多休息，多喝水。", [{"label": True}, {"label": False}])]


def labelled(path):
    return [(entry.response, entry.labels) for entry in read_labels(path)]


def passages(path):
    reading = Reading()
    found = [(one.title, one.text) for document in reading.documents(path) for one in document.passages]
    assert reading.problems == []
    return found


@pytest.mark.parametrize(
    ("name", "encoding", "separator", "above"),
    [
        pytest.param("a.csv", "gbk", ",", "", id="Chinese Excel, CSV"),
        pytest.param("a.csv", "utf-8-sig", ";", "", id="German Excel, CSV UTF-8"),
        pytest.param("a.txt", "utf-16", "\t", "", id="Excel, Unicode Text"),
        pytest.param("a.csv", "utf-8", ",", "Table 1\r\n", id="Numbers, with the table's name"),
        pytest.param("a.csv.txt", "utf-16-be", ",", "\ufeff", id="Notepad, UTF-16 BE"),
        pytest.param("a.csv", "utf-16", ",", "#TYPE Selected.Row\r\n", id="PowerShell"),
    ],
)
def test_separated_text(tmp_path, name, encoding, separator, above):
    lines = [separator.join(row) + separator * 2 for row in (HEADER, *ROWS, [""] * 4)]
    (tmp_path / name).write_bytes((above + "\r\n".join(lines)).encode(encoding))
    assert labelled(tmp_path / name) == LABELLED


def test_a_workbook_from_numbers_with_formatting_down_to_the_last_row(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append([None, "Numbers Sheet Name", "Numbers Table Name", "Excel Worksheet Name"])
    sheet = workbook.create_sheet("Sheet 1")
    for row in (["Table 1"], HEADER, *ROWS):
        sheet.append(row)
    sheet["XFD1048576"].number_format = "@"
    workbook.save(tmp_path / "a.xlsx")
    assert labelled(tmp_path / "a.xlsx") == LABELLED


@pytest.mark.parametrize(("cell", "cause"), [("", "is empty.*merged"), ("#NAME?", "is #NAME")])
def test_a_response_that_the_spreadsheet_lost_is_not_graded(tmp_path, cell, cause):
    (tmp_path / "a.csv").write_text(f"{','.join(HEADER)}\nFever?,{cell},Advises rest,met\n")
    with pytest.raises(BadInputError, match=f"row 2: the response {cause}"):
        read_labels(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "typed", ["2024年3月15日星期五 下午3:05", "2024/3/15 周五 15:05", "2024年3月15日 下午3时05分00秒"]
)
def test_the_date_formats_of_chinese_excel(typed):
    assert parse_moment(typed) == datetime(2024, 3, 15, 15, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("高血压指南", "gbk"), ("高血压指南", "utf-8"), ("高血壓指南", "cp950"), ("Sjögren, Ménière", "cp437")],
)
def test_a_zip_with_unmarked_names_keeps_their_titles(tmp_path, title, encoding):
    name = f"{title}\\{title}.txt".encode(encoding)
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("x" * len(name), "患者应当减少食盐的摄入。".encode("gbk"))
    path.write_bytes(path.read_bytes().replace(b"x" * len(name), name))
    assert passages(path) == [(title, "患者应当减少食盐的摄入。")]


def test_a_stray_nul_in_a_guideline_is_dropped(tmp_path):
    (tmp_path / "a.md").write_text("# Gout\n\nRest\0 the joint.")
    assert passages(tmp_path / "a.md") == [("Gout", "Rest the joint.")]


def test_a_keyword_list_in_xml_may_declare_gbk(tmp_path):
    listed = '<ClaML><Class><Rubric kind="preferred"><Label>癥瘕积聚</Label></Rubric></Class></ClaML>'
    (tmp_path / "a.xml").write_bytes(f'<?xml version="1.0" encoding="GBK"?>{listed}'.encode("gbk"))
    assert list(load_vocabulary([tmp_path / "a.xml"]).find("考虑癥瘕积聚"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [('model = "模型"'.encode("gbk"), "Save it as UTF-8"), ("model = “a”".encode(), "straight quotes")],
)
def test_settings_that_toml_forbids_are_refused_with_the_remedy(home, content, cause):
    (home / "livemedbench.toml").write_bytes(content)
    with pytest.raises(BadInputError, match=cause):
        load_settings()


def test_a_list_of_withdrawals_that_was_repaired_in_notepad(tmp_path):
    line = '{"withdrawn_at": "2026-01-01T00:00:00Z", "case_ids": ["a"], "threads": []}\r\n'
    (tmp_path / "a.jsonl").write_bytes(line.encode("utf-8-sig"))
    assert [one.case_ids for one in read_log(tmp_path / "a.jsonl")] == [("a",)]


@pytest.mark.parametrize("read", [read_responses, read_verdicts])
def test_what_a_failed_export_leaves_is_named(tmp_path, read):
    (tmp_path / "a.json").touch()
    with pytest.raises(BadInputError, match=r"a\.json is empty"):
        read(tmp_path / "a.json")
