"""Simulated results of invented models, as verdict files and as stored runs."""

import json
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from operator import getitem

import numpy as np
from sqlalchemy import text

from livemedbench.core.records import digest
from livemedbench.core.result_files import verdict_entry
from livemedbench.core.verdicts import Grade, Verdict
from livemedbench.storage import evaluations
from livemedbench.storage.releases import freeze_release, load_members, release_version_ids
from support.cases import invent_case, store_cases

JUDGE = "invented-judge"
_TREES = (
    "alder birch cedar damson elm fir ginkgo hazel juniper larch maple oak poplar rowan spruce willow yew"
)


def dated_cases(count, first=date(2023, 1, 1), days=1126):
    start = datetime(first.year, first.month, first.day, tzinfo=UTC)
    return [invent_case(n, posted_at=start + timedelta(days=days * n / count)) for n in range(count)]


def invent_models(count):
    """Names and settings, strongest first."""
    random, trees = np.random.default_rng(1), _TREES.split()
    return {
        f"{trees[n * 7 % len(trees)].title()}-{('Large', 'Medium', 'Small')[3 * n // count]}-{n // 17 + 1}": {
            "cutoff": str(date(2023, 9, 1) + timedelta(days=int(random.integers(700))))[:7],
            "vendor": f"Invented {n % 9}",
            "open_weights": n % 3 == 1 or n > count / 2,
            "medical": n % 7 == 4,
        }
        for n in range(count)
    }


def models_toml(models):
    return "".join(
        f"[models.{json.dumps(name, ensure_ascii=False)}]\n"
        + "".join(f"{key} = {json.dumps(value)}\n" for key, value in facts.items())
        for name, facts in models.items()
    )


def simulate_verdicts(cases, skill, seed=0, boost_until=None):
    """For each case, whether each criterion is met. Cases up to `boost_until` go better, as if learnt."""
    ease = np.random.default_rng(0).normal(size=len(cases)) - np.linspace(-0.2, 0.2, len(cases))
    learnt = np.array([bool(boost_until and case.posted_at.date() <= boost_until) for case in cases])
    sizes = [len(case.rubric) for case in cases]
    chance = np.repeat(1 / (1 + np.exp(-skill - ease - 0.35 * learnt)), sizes)
    rewards = [item.points > 0 for case in cases for item in case.rubric]
    draws = np.random.default_rng([1, seed]).random(len(chance))
    met = iter((draws < np.where(rewards, chance, (1 - chance) / 4)).tolist())
    return [list(islice(met, size)) for size in sizes]


def write_cases(path, cases):
    records = [
        case.model_dump(mode="json", exclude={"rubric", "posted_at", "conversation"})
        | {"post_time": case.posted_at and case.posted_at.isoformat()}
        | {"rubric_items": [item.model_dump() for item in case.rubric]}
        for case in cases
    ]
    path.write_text(json.dumps(records, ensure_ascii=False), "utf-8")
    return path


def write_verdicts(folder, model, cases, verdicts, **fields):
    """None in `verdicts` stands for a case that was not graded."""
    entries = [
        {"case_id": case.case_id, "evaluations": {}}
        if met is None
        else verdict_entry(case, Grade(tuple(map(Verdict, met)))) | fields
        for case, met in zip(cases, verdicts, strict=True)
    ]
    folder.mkdir(exist_ok=True)
    (folder / f"evaluation_results_{model}.json").write_text(json.dumps(entries, ensure_ascii=False), "utf-8")


def verdict_writer(cases):
    """Writes what `evaluate-model` would. Each criterion has only two entries, so they are made once."""

    def entries(case, met):
        entry = verdict_entry(case, Grade((Verdict(met),) * len(case.rubric)))
        return [json.dumps(dict([item]), ensure_ascii=False)[1:-1] for item in entry["evaluations"].items()]

    either = [list(zip(entries(case, False), entries(case, True), strict=True)) for case in cases]
    form = '{{"case_id": "{}", "evaluations": {{{}}}, "votes": 1, "judge": "{}"}}'

    def write(path, verdicts):
        lines = (
            form.format(case.key, ", ".join(map(getitem, items, met, strict=True)), JUDGE)
            for case, items, met in zip(cases, either, verdicts, strict=True)
        )
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"[{', '.join(lines)}]", "utf-8")

    return write


def store_release(database, name, cases):
    store_cases(database, cases)
    database.call(freeze_release, name, date.max)
    return cases


def start_run(connection, model, release, count, judge=JUDGE, **run):
    """Returns its id and key."""
    evaluations.save_model(connection, model, "invented", model, "")
    run = {"selection": {}, "open_book": False, "answering": {}, "repeats": 1} | run
    run |= {"model": model, "model_id": model, "release": release, "judges": [judge], "grading": judge}
    key = digest(run)
    return evaluations.start_run(connection, run | {"key": key, "cases": count}, has_work=True), key


def store_run(
    database, model, release, cases, *repeats, judge=JUDGE, answer=None, cost=None, ratings=None, **run
):
    """Store what `evaluate` would, from one list of verdicts a repeat. None stands for no verdict."""
    with database.transaction() as connection:
        connection.execute(text("SET LOCAL synchronous_commit = off"))
        members = load_members(connection, release_version_ids(connection, release))
        version_ids = {member.case_id: member.version_id for member in members}
        run_id, key = start_run(connection, model, release, len(cases), judge, repeats=len(repeats), **run)
        answered, graded, linked = [], [], []
        for repeat, verdicts in enumerate(repeats):
            for case, met in zip(cases, verdicts, strict=True):
                id_, said = digest([key, case.key, repeat])[:32], answer or f"The answer of {model}."
                ids = {"id": id_, "case_id": case.key, "response_id": id_, "verdict_id": met and id_}
                usage = {"characters": len(said), "input_tokens": 0, "output_tokens": 0, "cost": cost}
                answered.append(
                    ids | usage | {"model_id": model, "text": said, "outcome": "answered", "call_key": ""}
                )
                if met:
                    quotes = [[said[:40]] if is_met else [] for is_met in met]
                    graded.append(ids | {"met": met, "quotes": quotes, "votes": 1, "call_keys": []})
                place = {"run_id": run_id, "version_id": version_ids[case.key], "repeat": repeat}
                linked.append(ids | place | {"problem": None, "ratings": ratings})
        evaluations.save_results(connection, answered, graded, linked)
        evaluations.finish_run(connection, run_id, 0, 0, 0)
