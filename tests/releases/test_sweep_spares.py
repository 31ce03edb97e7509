"""What a withdrawal must leave alone, although it lies where the withdrawn text once did."""

import fcntl
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.cases import invent_case, store_cases
from support.releases import files_in, ids_in
from support.results import simulate_verdicts, store_release, store_run

MAIN = "LiveMedBench_v202606.json"
WRITE = {
    "whole": ("release", "cut", "v202606", "--out"),
    "public": ("release", "publish", "v202606", "--out"),
}


@pytest.fixture(autouse=True)
def two_cases(database, configure):
    configure('[releases]\nembargo_days = 0\nredistributable_imports = ["invented"]')
    store_cases(database, [invent_case(number, source="invented") for number in (0, 1)])


@pytest.mark.parametrize("part", WRITE)
def test_a_release_cut_again_after_a_restore_stays(part, cli, home, tmp_path):
    out = home / "releases/v202606"
    cli("db", "backup", tmp_path / "early.zip")
    cli(*WRITE["whole"], tmp_path / "first")
    cli(*WRITE[part], out)
    cli("db", "restore", tmp_path / "early.zip")
    cli("withdraw", "invented-0")
    assert not (out / MAIN).exists()

    cli(*WRITE["whole"], tmp_path / "second")
    cli(*WRITE[part], out)
    files = files_in(out)
    assert "Erased" not in cli("status").err
    assert f"{out}/{MAIN}" not in cli("withdraw", "invented-0").out
    assert files_in(out) == files and ids_in(out, "v202606") == ["invented-1"]


@pytest.mark.parametrize("written_in", ["home", "elsewhere"])
def test_the_papers_file_of_the_same_name_stays(written_in, cli, home, tmp_path):
    ours, theirs = tmp_path / written_in / "releases/v202606", home / "releases/v202606" / MAIN
    cli(*WRITE["whole"], ours)
    ours.rename(tmp_path / "moved")
    theirs.parent.mkdir(parents=True, exist_ok=True)
    theirs.write_text("[]")
    assert f"v202606 is not in {ours} here" in cli("withdraw", "invented-0").out
    cli("status")
    assert theirs.read_text() == "[]"


def test_a_correction_leaves_a_namesake_that_never_held_the_case(cli, database, tmp_path):
    cli("db", "backup", tmp_path / "early.zip")
    cli(*WRITE["whole"], tmp_path / "out")
    lost = files_in(tmp_path / "out")
    cli("db", "restore", tmp_path / "early.zip")
    store_cases(database, [invent_case(2)])
    cli(*WRITE["whole"], tmp_path / "second")
    cli("withdraw", "invented-2")
    cli("release", "cut", "v202606.1", "--out", tmp_path / "out")
    assert files_in(tmp_path / "out").get(MAIN) == lost[MAIN]


@pytest.mark.parametrize("gone", ["manifest_v202606.json", MAIN])
def test_a_release_that_lacks_a_file_is_still_erased(gone, cli, home):
    cli(*WRITE["whole"], home / "out")
    (home / "out" / gone).unlink()
    cli("withdraw", "invented-0")
    assert not any("v202606.1" not in name for name in files_in(home / "out").keys() - {"README.md"})


def test_a_public_part_that_grew_is_listed_once(cli, database, configure, tmp_path):
    store_cases(database, [invent_case(2, source="late")])
    cli(*WRITE["whole"], tmp_path / "whole")
    cli(*WRITE["public"], tmp_path / "out")
    configure('[releases]\nembargo_days = 0\nredistributable_imports = ["invented", "late"]')
    cli(*WRITE["public"], tmp_path / "out")
    copies = cli("withdraw", "invented-0", "--json").json["copies"]
    assert [one["missing"] for one in copies if one["kind"] == "public"] == [False]


@pytest.fixture
def report(cli, database, tmp_path):
    """Written after a withdrawal."""
    cases = store_release(database, "v202606", [invent_case(2), invent_case(3)])
    cases += [invent_case(number, source="invented") for number in (0, 1)]
    store_run(database, "pupil", "v202606", cases, simulate_verdicts(cases, 0.5))
    cli("withdraw", "invented-2")
    cli("report", "--with-text", "--out", tmp_path / "www")
    return tmp_path / "www"


def test_no_command_waits_for_a_report_that_is_being_written(report, cli):
    (draft := report / ".livemedbench-unfinished-report").mkdir()
    lock = os.open(report.parent, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with ThreadPoolExecutor() as pool:
        try:
            assert "still in" not in pool.submit(cli, "status").result(20).err and draft.exists()
        finally:
            os.close(lock)
    cli("status")
    assert not draft.exists()


@pytest.mark.parametrize("script", ["x = {};", "x = [];", 'x = {"ids": [[]]};'])
def test_a_report_that_does_not_say_whose_text_it_shows_stops_no_command(script, report, cli):
    (report / "data/cases.js").write_text(script)
    assert "Erased the report's text" in cli("status").err
