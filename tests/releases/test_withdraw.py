import json
import shutil
from unittest.mock import AsyncMock

import pytest
from sqlalchemy import inspect, text

from livemedbench.stages.releases import sweep
from support.cases import invent_case, invent_cases, store_cases
from support.forums import Forum
from support.releases import every_row, files_in, ids_in, store_harvested
from support.threads import ADVICE, ASTHMA, DIABETES

# A new table belongs here, or else must get the marker from the `planted` fixture and lose it again.
HOLD_NO_POSTERS_TEXT = """
    evaluation_setbacks model_choices model_sightings watched_endpoints
    alert_checks alert_deliveries alerts call_totals sendings job_runs job_schedules
    account_links account_sessions accounts audit_pool board_entries board_walks boards calls case_list
    case_standings case_versions cases copies decisions endpoint_notes evidence_changes evidence_documents
    evidence_passages fingerprint_keys fingerprints handle_keys livemedbench_version models pubmed_turns
    release_cases release_manifests releases reservations responses run_cases runs second_looks
    sign_in_attempts skips source_runs sources spending studies study_items study_raters study_ratings
    study_rulings thread_physicians threads verdicts vouches withdrawals
"""


@pytest.mark.parametrize("by", ["case_id", "url"])
def test_no_table_or_file_of_ours_keeps_the_text(planted, by, database, cli, home, tmp_path):
    every_table = set(database.call(lambda connection: inspect(connection).get_table_names()))
    assert planted.tables() == every_table - set(HOLD_NO_POSTERS_TEXT.split())
    cli("release", "cut", "v209901", "--out", tmp_path / "out")
    shutil.copytree(tmp_path / "out", home / "releases/.killed.livemedbench-unfinished")
    assert planted.files(home) > planted.files(tmp_path / "out") != set()

    done = cli("withdraw", getattr(planted, by), "--json").json
    assert (done["case_ids"], done["corrected"]) == ([planted.case_id], {"v209901": "v209901.1"})
    assert planted.tables() == planted.files(home) == set()
    (outside,) = (copy for copy in done["copies"] if copy["kind"] == "whole" and not copy["erased"])
    assert outside["location"] == str(tmp_path / "out")
    assert set(outside["files"]) >= planted.files(tmp_path / "out")
    assert "v209901.1 is intact" in cli("release", "verify", home / "releases/v209901").out

    planted.forum.answer(1, "A further reply brings the thread to the top of its board.")
    planted.forum.add(2).turns[0] = planted.forum.topics[1].turns[0]
    cli("harvest")
    cli("import", "cases", tmp_path / "out/LiveMedBench_v209901.json")
    cli("evaluate", "--model", "pupil", "--release", "v209901.1", "--judge-model", "judge")
    assert planted.tables() == set()


def test_each_release_that_held_the_case_gets_a_correction(database, cli, tmp_path):
    store_cases(database, invent_cases(3, posted_at=None))
    cli("release", "cut", "v202604", "--out", tmp_path / "old")
    store_cases(
        database, [invent_case(0, posted_at=None, narrative="Revised."), invent_case(3, posted_at=None)]
    )
    cli("release", "cut", "v202605", "--out", tmp_path / "old")
    assert cli("withdraw", "invented-3", "--json").json["corrected"] == {"v202605": "v202605.1"}
    done = cli("withdraw", "invented-0", "--json").json
    assert done["corrected"] == {"v202604": "v202604.1", "v202605": "v202605.2", "v202605.1": "v202605.2"}

    for command in ("cut", "publish"):
        assert (
            "v202605.2" in cli("release", command, "v202605", "--out", tmp_path / "new", succeeds=False).err
        )
    cli("release", "cut", "v202605.2", "--out", tmp_path / "new")
    assert ids_in(tmp_path / "new", "v202605.2") == ["invented-1", "invented-2"]
    files = files_in(tmp_path / "new")
    errata = json.loads(files["manifest_v202605.2.json"])["errata"]
    assert [erratum["case_ids"] for erratum in errata] == [["invented-3"], ["invented-0"]]
    assert b"## Erratum" in files["README.md"] and b"| v202605.1 | invented-0 |" in files["README.md"]
    assert cli("release", "diff", "v202604", "v202604.1", "--json").json["removed"] == ["invented-0"]

    before = every_row(database)
    assert cli("withdraw", "invented-0", "--json").json == done
    assert every_row(database) == before


def test_a_correction_takes_the_place_of_its_release_in_any_folder(database, cli, configure, tmp_path):
    configure('[releases]\nredistributable_imports = ["invented-en", "invented-zh"]')
    store_cases(database, invent_cases(2))
    for command in ("cut", "publish"):
        cli("release", command, "v202606", "--out", tmp_path / command)
    shutil.copytree(tmp_path / "cut", tmp_path / "not ours")
    assert cli("withdraw", "invented-0").out.count("Still in") == 8
    for command in ("cut", "publish"):
        assert "Removed v202606 " in cli("release", command, "v202606.1", "--out", tmp_path / command).err
        assert not list(tmp_path.glob(f"{command}/*v202606.[a-z]*"))
        assert "v202606.1 is intact" in cli("release", "verify", tmp_path / command).out
    again = cli("withdraw", "invented-0")
    assert "Still in" not in again.out and "Delete the copies" not in again.err
    cli("release", "cut", "v202606.1", "--out", tmp_path / "not ours")
    assert len(cli("release", "verify", tmp_path / "not ours", "--json").json) == 2
    assert "Name a folder in it" in cli("release", "verify", tmp_path, succeeds=False).err


def test_the_planner_keeps_no_sample_of_the_text(database, cli):
    store_cases(database, [invent_case(number, narrative=f"Sampled {number}.") for number in range(5)])
    sampled = text("SELECT count(*) FROM pg_stats WHERE histogram_bounds::text LIKE '%Sampled 0%'")
    database.call(lambda connection: connection.execute(text("ANALYZE case_texts")))
    assert database.call(lambda connection: connection.scalar(sampled)) == 1
    cli("withdraw", "invented-0")
    assert database.call(lambda connection: connection.scalar(sampled)) == 0


def test_a_release_can_lose_its_only_case(database, cli, tmp_path):
    store_cases(database, [invent_case(case_id=0)])
    cli("release", "cut", "v202606", "--out", tmp_path / "old")
    cli("withdraw", 0)
    cli("release", "cut", "v202606.1", "--out", tmp_path / "new")
    assert ids_in(tmp_path / "new", "v202606.1") == []
    cli("release", "verify", tmp_path / "new")


def test_an_interrupted_withdrawal_finishes_when_rerun(database, cli, home):
    store_cases(database, invent_cases(2))
    cli("release", "cut", "v202606", "--out", home / "releases")

    def refuse(*_):
        raise OSError("Read-only file system")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweep, "remove_release", refuse)
        cli("withdraw", "invented-0", succeeds=False)
    cli("withdraw", "invented-0")
    assert [one["name"] for one in cli("release", "verify", home / "releases", "--json").json] == [
        "v202606.1"
    ]


def test_an_unknown_target_changes_nothing(database, cli, home):
    store_harvested(database, invent_case(), url="https://forum.example/t/1")
    before = every_row(database)
    for target in ("invented", "%", "", "https://forum.example/t/", "https://forum.example/t/10", "http://["):
        assert "Nothing was withdrawn" in cli("withdraw", target, succeeds=False).err
    assert every_row(database) == before and not list(home.iterdir())
    assert cli("withdraw", " http://www.forum.example/t/1/#post-2", "--json").json["case_ids"] == [
        "invented-0"
    ]


def test_a_thread_withdrawn_before_it_is_harvested_is_never_fetched(database, cli, configure):
    with Forum("xenforo", 2) as forum:
        configure(f'contact = "ops@example.org"\n{forum.settings()}')
        assert "not been harvested" in cli("withdraw", forum.url + forum.path_of(1)).err
        assert cli("harvest", "--json").json["kept"] == 1
        assert forum.path_of(1) not in forum.take_requests()


def test_withdrawing_a_repost_erases_the_original_too(database, cli, tmp_path):
    rows = [
        {"url": f"https://forum.example/t/{number}", "id": number, "question": question, "answer": ADVICE}
        for number, question in enumerate([DIABETES, DIABETES, ASTHMA], 1)
    ]
    (file := tmp_path / "threads.json").write_text(json.dumps(rows))
    importing = (
        "import",
        "threads",
        file,
        "--source",
        "forum",
        "--posted",
        "2026-01-05",
        "--answers-verified",
    )
    cli(*importing)
    assert cli("withdraw", "https://forum.example/t/2", "--json").json["threads"] == 2
    cli(*importing)
    (left,) = every_row(database)["thread_texts"]
    assert "asthma" in left


def test_more_reposts_than_a_statement_has_parameters(database, cli):
    store_harvested(database, invent_case(), url="https://forum.example/t/1")
    with database.transaction() as connection:
        for statement in (
            """INSERT INTO threads (source, external_id, date_basis, state, content_hash)
            SELECT source, 'repost-' || n, 'posted', 'rejected', ''
            FROM threads, generate_series(1, 66000) n""",
            """INSERT INTO fingerprints (thread_id, family, exact, facts, signature, date_basis, kept)
            SELECT id, 1, 0, 0, '', 'posted', false FROM threads""",
            """INSERT INTO thread_texts (thread_id, title, tags, messages)
            SELECT id, 'Reposted', '{}', '[]' FROM threads WHERE external_id LIKE '%000'""",
        ):
            connection.execute(text(statement))
    assert cli("withdraw", "invented-0", "--json").json["threads"] == 66_001
    left = "SELECT id FROM threads WHERE state <> 'withdrawn' UNION SELECT thread_id FROM thread_texts"
    assert database.call(lambda connection: connection.scalar(text(left))) is None


async def test_the_flow_keeps_a_correction_in_its_releases_folder(database, cli, home, monkeypatch):
    from livemedbench.flows import weekly

    monkeypatch.setattr(weekly, "leave_summary", AsyncMock())
    store_cases(database, invent_cases(2))
    await weekly.release_flow.fn("v202606")
    cli("withdraw", "invented-0")
    cut = await weekly.release_flow.fn("v202606.1")
    assert list((home / "releases").iterdir()) == [cut.path.parent] == [home / "releases/v202606"]
