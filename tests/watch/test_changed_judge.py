"""A judge whose id is repointed between one model's evaluation and the next."""

import asyncio
import json
import uuid
from datetime import UTC, datetime

import pytest

from livemedbench.core.settings import load_settings
from livemedbench.stages.jobs.due import Worker
from livemedbench.stages.jobs.running import run_job
from support.endpoint import Completion
from support.judging import criteria, finding

MODELS = ["alder", "birch", "cedar"]
RETIRED = "[models.gone]\nretired = true\n[schedule]\nretry_seconds = 0.001\n"


def repoint(world, weights):
    """To a judge who finds every criterion met, which scores 0.8 where the first one gave 0.4."""

    def reply(call):
        if not call.role:
            return "Sleep well."
        return Completion(json.dumps({letter: finding(True, 1) for letter in criteria(call)}), model=weights)

    world.endpoint.reply = reply


def work(world):
    worker, reports = Worker("one", datetime.now(UTC)), []
    while world.due():
        assert len(reports) < 10
        job = run_job(load_settings(), world.database, "evaluate", worker, str(uuid.uuid4()))
        reports.append(asyncio.run(job))
    return reports


def ranked(world):
    world.cli("report", "--out", world.folder / "site")
    board = json.loads((world.folder / "site/leaderboard.json").read_text("utf-8"))
    return {row["model"]: pytest.approx(row["score"]["value"]) for row in board["whole"]["rows"]}


def alerts(world):
    return {one["kind"]: one["message"] for one in world.cli("alerts", "check", "--json").json["open"]}


@pytest.fixture
def release(world):
    """alder, birch and the retired `gone` were graded before the repointing, and cedar after it."""
    world.settle(priced=MODELS)
    name = world.cut(days_old=5)
    for model in ("alder", "birch", "gone"):
        world.cli("evaluate", "--model", model, "--release", name)
    world.settle(RETIRED, priced=MODELS)
    repoint(world, "judge-2")
    world.cli("evaluate", "--model", "cedar", "--release", name)
    world.endpoint.calls.clear()
    return name


def test_the_others_are_regraded_unasked_within_the_cap(world, release):
    assert ranked(world) == dict.fromkeys(["alder", "birch", "gone"], 0.4)
    assert f"regrade --release {release}" in alerts(world)["judge_changed"]
    world.settle(f"{RETIRED}[budget]\nmonthly_dollars = 0.0001", priced=MODELS)
    assert [report.capped for report in work(world)] == [True] * 3 and world.endpoint.calls == []

    world.settle(RETIRED, priced=MODELS)
    assert [report.outcome for report in work(world)] == ["succeeded"] * 3
    assert ranked(world) == dict.fromkeys([*MODELS, "gone"], 0.8)
    assert [call.model for call in world.endpoint.calls] == ["judge"] * 2
    assert alerts(world) == {} and world.models()["gone"]["state"] == "retired"


@pytest.mark.parametrize("by_hand", [False, True])
def test_regrading_outlasts_a_withdrawal_and_a_second_repointing(world, release, by_hand):
    world.cli("withdraw", "0")
    repoint(world, "judge-3")
    for _ in range(2 * by_hand):
        world.cli("regrade", "--release", f"{release}.1")
    assert len(work(world)) == (0 if by_hand else 4)
    assert ranked(world) == dict.fromkeys([*MODELS, "gone"], 0.8)


@pytest.mark.parametrize(("ignored", "due"), [("cedar", []), ("birch", ["alder", "gone"])])
def test_nothing_is_paid_for_an_ignored_model_and_the_alert_stays(world, release, ignored, due):
    world.cli("models", "ignore", ignored)
    assert sorted(model for model, _ in world.due()) == due
    work(world)
    assert "of which `serve` does 0" in alerts(world)["judge_changed"]


def test_a_regrade_is_held_until_its_judge_has_a_price(world, release, home):
    settings = home / "livemedbench.toml"
    priced = settings.read_text()
    settings.write_text(priced.replace('[models."judge"]', '[models."other"]'))
    assert work(world) == [] and world.endpoint.calls == []
    for name in ("alder", "gone"):
        entry = world.models()[name]
        assert (entry["state"], entry["regrade"]) == ("held", True)
        assert entry["detail"].startswith("No price is known for judge.")
    assert "No price is known for judge." in alerts(world)["judge_changed"]
    settings.write_text(priced)
    assert [report.outcome for report in work(world)] == ["succeeded"] * 3


def test_a_regrade_is_held_while_its_judge_may_not_see_the_cases(world, release):
    world.settle(RETIRED, endpoint="trains_on_input = true", priced=MODELS)
    assert work(world) == []
    entry = world.models()["gone"]
    assert entry["state"] == "held" and "under embargo" in entry["detail"]
