"""`report` and `root-causes` on stored runs."""

from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from livemedbench.core.cases import Criterion
from livemedbench.storage.tables.root_causes import root_causes
from support.cases import invent_case, invent_cases
from support.endpoint import Fault, ScriptedEndpoint
from support.judging import criteria, finding
from support.results import store_release, store_run

RELEASE = "v202606"
RUBRIC = (Criterion(criterion="Advises rest?", points=6), Criterion(criterion="Advises fluids?", points=4))
FULL, PART, NONE = [True, True], [True, False], [False, False]


@pytest.fixture
def cases(database):
    return store_release(database, RELEASE, invent_cases(4, rubric=RUBRIC))


def scores(found):
    return {row["model"]: pytest.approx(row["score"]["value"]) for row in found["whole"]["rows"]}


def unranked(found):
    return [(row["model"], row["status"]) for row in found["unranked"]]


def test_an_evaluated_model_gets_a_row_and_one_whose_judge_was_down_gets_none(
    cli, report, cases, configure, out, monkeypatch
):
    def reply(call):
        if call.role != "grader":
            return f"Rest, says {call.model}."
        if "birch" in call.prompt:
            return Fault(500)
        return dict(zip(criteria(call), (finding(True, 1), finding(False)), strict=True))

    configure("[endpoints.default]\nretries = 0")
    with ScriptedEndpoint(reply) as endpoint:
        endpoint.use(monkeypatch)
        cli("evaluate", "--model", "birch", "--release", RELEASE, succeeds=False)
        assert "birch: 0 of 4 cases graded" in cli("report", "--out", out, succeeds=False).err
        assert not out.exists()
        evaluated = cli("evaluate", "--model", "alder", "--release", RELEASE, "--json").json
    found = report()
    assert scores(found) == {"alder": 0.6} == {"alder": evaluated["score"]}
    assert unranked(found) == [("birch", "incomplete")]


def test_only_like_runs_are_ranked(report, cli, database, cases, out):
    jury = {"juror": {"accuracy": 3, "completeness": 4, "clarity": 5}}
    store_run(database, "alder", RELEASE, cases, [PART] * 4, cost=0.002, ratings=jury)
    store_run(database, "alder", RELEASE, cases, [FULL] * 4, open_book=True)
    store_run(database, "birch", RELEASE, cases, [FULL] * 4, [NONE] * 4)
    store_run(database, "cedar", RELEASE, cases, [FULL] * 4, judge="kind")
    store_run(database, "elm", RELEASE, cases, [FULL] * 4, [FULL, FULL, FULL, None])
    store_run(database, "fir", RELEASE, cases, [FULL] * 4, open_book=True)
    store_run(database, "hazel", RELEASE, cases[2:3], [FULL], selection={"language": "zh"})
    found = report()
    assert scores(found) == {"alder": 0.6, "birch": 0.5}
    assert unranked(found) == [
        ("elm", "incomplete"),
        ("hazel", "incomplete"),
        ("fir", "open_book"),
        ("cedar", "other_judge"),
    ]
    profile = found["models"][0]["profile"]
    assert (profile["open_book_gain"]["value"], profile["dollars_per_thousand"]) == pytest.approx((0.4, 2))
    assert profile["jury"]["value"] == 4
    assert scores(report("--judge-model", "kind")) == {"cedar": 1}
    assert scores(report("--language", "zh")) == {"hazel": 1, "elm": 1, "alder": 0.6, "birch": 0.5}
    assert "kind" in cli("report", "--out", out, "--judge-model", "typo", succeeds=False).err


def test_runs_on_one_selection_are_reported_on_that_selection(report, database, cases):
    store_run(database, "alder", RELEASE, cases[2:3], [PART], selection={"language": "zh"})
    found = report()
    assert (found["selection"], found["whole"]["cases"], found["release_cases"]) == ({"language": "zh"}, 1, 4)


def test_a_retired_model_keeps_its_last_result_apart_from_the_new_release(report, configure, database, cases):
    configure("[models.birch]\nretired = true")
    store_run(database, "alder", RELEASE, cases, [PART] * 4)
    store_run(database, "birch", RELEASE, cases, [FULL] * 4)
    late = [invent_case(4, rubric=RUBRIC, posted_at=datetime(2026, 7, 9, tzinfo=UTC))]
    store_release(database, "v202607", late)
    assert report()["release"] == RELEASE, "until a model has been evaluated on the new one"
    store_run(database, "alder", "v202607", cases + late, [PART] * 5)
    found = report()
    assert (found["release"], scores(found)) == ("v202607", {"alder": 0.6})
    [kept] = found["unranked"]
    assert (kept["release"], kept["cases"], kept["score"]["value"], kept["retired"]) == (RELEASE, 4, 1, True)
    assert scores(report("--release", RELEASE)) == {"birch": 1, "alder": 0.6}


def test_an_empty_database_says_what_to_do(cli, database, out):
    assert "release cut" in cli("report", "--out", out, succeeds=False).err


def test_root_causes_of_one_model_keep_to_the_leaderboards_judge(cli, database, cases):
    store_run(database, "alder", RELEASE, cases, [FULL, PART, NONE, NONE])
    store_run(database, "birch", RELEASE, cases, [FULL, FULL, FULL, NONE])
    store_run(database, "cedar", RELEASE, cases, [NONE] * 4, judge="another")
    command = ("root-causes", "--analyst-model", "analyst", "--estimate", "--json", "--model", "birch")
    assert cli(*command).json["estimate"]["calls"] == 1
    assert cli(*command, "--model", "alder").json["estimate"]["calls"] == 4
    assert "cedar is not ranked" in cli(*command, "--model", "cedar", succeeds=False).err
    assert "These have: alder, birch, cedar" in cli(*command, "--model", "elm", succeeds=False).err


def test_root_causes_are_paid_for_once_and_erased_with_their_case(
    cli, report, database, cases, out, monkeypatch
):
    store_run(database, "alder", RELEASE, cases, [FULL, PART, NONE, NONE])
    command = ("root-causes", "--analyst-model", "analyst", "--json")

    def label(call):
        return {"reason": "It forgets the cough.", "cause": "KGOC" if "rest?" in call.prompt else "CNIF"}

    with ScriptedEndpoint(lambda call: "No idea." if "咳" in call.prompt else label(call)) as endpoint:
        endpoint.use(monkeypatch)
        assert cli(*command, "--estimate").json["estimate"]["calls"] == 3
        assert not endpoint.calls
        assert cli(*command, succeeds=False).json["labelled"] == 2
        endpoint.reply = label
        assert [cli(*command).json["spent"]["calls"] for _ in range(2)] == [1, 0]
    assert endpoint.calls[0].role == "failure_analyst"
    causes = report()["models"][0]["root_causes"]
    assert (causes["counts"]["KGOC"], causes["counts"]["CNIF"], causes["labelled"]) == (2, 1, 3)
    assert "model-labelled by analyst" in (out / "failures.html").read_text("utf-8")
    assert not any("forgets" in path.read_text("utf-8") for path in out.rglob("*.*"))

    report("--with-text")
    assert str(out) in cli("withdraw", "invented-3").out
    left = database.call(lambda connection: set(connection.scalars(select(root_causes.c.case_id))))
    assert left == {"invented-1", "invented-2"}
    corrected = report("--with-text")
    assert (corrected["release"], scores(corrected)) == (f"{RELEASE}.1", {"alder": 1.6 / 3})
    assert not any(cases[3].narrative in path.read_text("utf-8") for path in out.rglob("*.*"))
