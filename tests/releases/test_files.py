import json
import os
import re

import pyarrow.parquet
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from livemedbench.core.case_files import read_cases
from livemedbench.core.cases import Criterion, Turn
from livemedbench.publish.release.layout import CANARY, TERMS
from livemedbench.publish.release.rows import json_line
from support.cases import invent_case, invent_cases, store_cases
from support.releases import files_in, records_in, store_harvested

AWKWARD = '头痛\u2028两天\u2029，\x85 "发热" \\ 🤒\r\n=1+1'


@pytest.fixture
def cases(database):
    odd = [
        invent_case(20, case_id=0, narrative=AWKWARD, themes=("Context-Seeking", "Response Depth")),
        invent_case(21, posted_at=None, themes=(), source=None, specialty="a|b <img src=x>\n# c"),
        invent_case(22, rubric=(Criterion(criterion="Doubles the dose?", points=-2.5),)),
        invent_case(
            23, conversation=(Turn(role="system", content="Be brief."), Turn(role="user", content="?"))
        ),
    ]
    return {case.key: case for case in store_cases(database, invent_cases(6) + odd)}


@pytest.fixture
def out(cases, cli, tmp_path):
    cli("release", "cut", "v202606", "--out", tmp_path / "out")
    return tmp_path / "out"


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@given(st.text())
def test_no_text_splits_a_record(text):
    (line,) = json_line({"narrative": text}).decode().splitlines()
    assert json.loads(line) == {"narrative": text}


def test_line_separators_and_chinese_survive_any_locale(out, spawn, tmp_path):
    ascii_only = os.environ | {
        "LC_ALL": "C",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONUTF8": "0",
        "TZ": "Asia/Tokyo",
    }
    assert spawn("release", "cut", "v202606", "--out", tmp_path / "again", env=ascii_only).wait() == 0
    assert files_in(tmp_path / "again") == files_in(out)
    assert AWKWARD in [record["narrative"] for record in lines_of(out / "LiveMedBench_v202606.jsonl")]
    assert f"{AWKWARD}\n\n接下来应该怎么办？" in [
        example["prompt"][0]["content"] for example in lines_of(out / "healthbench_v202606.jsonl")
    ]


def test_plain_readers_find_the_same_cases_in_each_format(cases, out):
    records = records_in(out, "v202606")
    assert records == lines_of(out / "LiveMedBench_v202606.jsonl")
    table = pyarrow.parquet.read_table(out / "LiveMedBench_v202606.parquet").to_pylist()
    assert len(records) == len(cases)
    for record, row in zip(records, table, strict=True):
        case = cases[row["case_id"]]
        assert record["case_id"] == case.case_id
        assert [tuple(item.values()) for item in record["rubric_items"]] == [
            (item.criterion, item.points, item.axis) for item in case.rubric
        ]
        assert row == {"conversation": []} | record | {"case_id": case.key, "theme": list(case.themes)}
    assert not list(out.glob("*.py"))


def test_our_own_reader_gets_the_cases_back(cases, out):
    for case in read_cases(out / "LiveMedBench_v202606.json"):
        stored = cases[case.key]
        day = stored.posted_at and stored.posted_at.replace(hour=0, minute=0)
        assert case == stored.model_copy(update={"posted_at": day})


def test_the_healthbench_file_holds_what_its_harness_can_score(cases, out):
    examples = {example["prompt_id"]: example for example in lines_of(out / "healthbench_v202606.jsonl")}
    assert cases.keys() - examples.keys() == {"invented-22"}
    assert [turn["role"] for turn in examples["invented-23"]["prompt"]] == ["system", "user"]
    assert examples["0"]["example_tags"][:2] == ["theme:context_seeking", "theme:response_depth"]
    for case in read_cases(out / "healthbench_v202606.jsonl"):
        assert (case.rubric, case.themes) == (cases[case.key].rubric, cases[case.key].themes)


def test_the_card_describes_the_release(database, cli, cases, tmp_path):
    store_harvested(database, invent_case(30))
    cli("release", "cut", "v202606", "--out", tmp_path / "out")
    _, header, card = (tmp_path / "out/README.md").read_text("utf-8").split("---\n", 2)
    assert yaml.safe_load(header)["configs"][0]["data_files"][0]["path"] == "LiveMedBench_v202606.parquet"
    for expected in ["| Cases | 11 |", "| undated | 1 |", "| zh | 4 |", "| validator | large | 1 |", CANARY]:
        assert expected in card
    assert r"| a\|b \<img src=x\> # c | 1 |" in card


def test_every_file_states_the_terms_and_none_leads_to_a_thread(database, cli, tmp_path):
    store_harvested(database, invent_case(), url="https://forum.example/t/778899", external_id="778899")
    cli("release", "cut", "v202606", "--out", tmp_path / "out")
    for path in (tmp_path / "out").iterdir():
        is_table = path.suffix == ".parquet"
        content = str(pyarrow.parquet.read_table(path).to_pylist()) if is_table else path.read_text("utf-8")
        assert TERMS in content
        assert "forum.example" not in content and "778899" not in content
        assert set(re.findall(r"\d\d:\d\d:\d\d", content)) <= {"00:00:00"}


def test_verify_needs_no_database_and_names_any_damaged_file(out, cli, monkeypatch, home):
    monkeypatch.delenv("LIVEMEDBENCH_DATABASE_URL")
    assert "v202606 is intact" in cli("release", "verify", out).out
    for name, intact in files_in(out).items():
        (out / name).write_bytes(intact[:-2] + b"!\n")
        assert name in cli("release", "verify", out, succeeds=False).err
        if name != "README.md":
            (out / name).unlink()
            assert f"{name} is missing" in cli("release", "verify", out, succeeds=False).err
        (out / name).write_bytes(intact)
    assert not list(home.iterdir())


def test_a_manifest_that_notepad_saved_again_still_verifies(out, cli):
    path = out / "manifest_v202606.json"
    path.write_text(path.read_text(), "utf-8-sig", newline="\r\n")
    assert "v202606 is intact" in cli("release", "verify", out).out


def test_verify_doubts_the_manifest_too(out, cli, tmp_path):
    path = out / "manifest_v202606.json"
    manifest = json.loads(path.read_bytes())
    entry = manifest["files"]["card_v202606.md"]
    for change in (
        {"cases": 11},
        {"files": {}},
        {"files": manifest["files"] | {"../other": entry}},
        {"format": 2},
    ):
        path.write_text(json.dumps(manifest | change))
        assert path.name in cli("release", "verify", out, succeeds=False).err
    assert "holds no release" in cli("release", "verify", tmp_path, succeeds=False).err
    assert "not a folder" in cli("release", "verify", path, succeeds=False).err
