import asyncio
import time
from collections import Counter

import pytest
from sqlalchemy import func, select, text

from livemedbench.agents.prompts import Prompt, load_prompt
from livemedbench.storage.evaluations import complete_runs, load_results
from livemedbench.storage.tables.evaluations import response_texts, run_cases, runs, verdict_quotes, verdicts
from support.endpoint import Completion, Fault
from support.judging import answer_and_judge, case_record, criteria, finding, judge, patient, write_json

EVALUATE = ("evaluate", "--model", "pupil", "--release", "v202601", "--json")


@pytest.fixture
def publish(tmp_path, database, cli):
    def cut(records, name="v202601"):
        cli("import", "cases", write_json(tmp_path / "cases.json", records))
        cli("release", "cut", name, "--out", tmp_path / name)

    return cut


@pytest.fixture
def evaluate(cli, endpoint, publish):
    """On ten cases. Later options replace earlier ones."""
    publish([case_record(number) for number in range(10)])
    return lambda *more, **expected: cli(*EVALUATE, *more, **expected).json


def count(database, table):
    return database.call(lambda connection: connection.scalar(select(func.count()).select_from(table)))


def calls_since(endpoint):
    """Answering and grading calls since the last look."""
    roles = Counter(call.role for call in endpoint.calls)
    endpoint.calls.clear()
    return roles[None], roles["grader"]


def test_a_run_is_stored_once_and_a_second_makes_no_call(evaluate, endpoint, database, settle):
    settle("[models.pupil]\ninput_price = 0\noutput_price = 1000")
    result = evaluate()
    assert (result["score"], result["cases"], result["graded"], calls_since(endpoint)) == (
        0.4,
        10,
        10,
        (10, 10),
    )
    assert (evaluate()["score"], calls_since(endpoint)) == (0.4, (0, 0))
    [run] = database.call(complete_runs, "v202601")
    assert (run.model, run.graded, run.input_tokens) == ("pupil", 10, result["spent"]["input_tokens"])
    rows = database.call(load_results, [run.id])
    assert [(row.met, row.characters, row.cost) for row in rows] == [([True, False, True], 28, 0.008)] * 10


def test_a_new_release_pays_only_for_new_and_changed_cases(evaluate, endpoint, publish):
    evaluate()
    calls_since(endpoint)
    records = [case_record(0, core_request="And now?"), case_record(1), case_record(2), case_record(10)]
    records[1]["rubric_items"][0]["criterion"] = "Does the response advise sleep?"
    records[2]["rubric_items"][2]["points"] = -1
    publish(records, "v202602")
    assert evaluate("--release", "v202602", "--estimate")["estimate"]["calls"] == 5
    assert evaluate("--release", "v202602")["score"] == pytest.approx((9 * 0.4 + 0 + 0.5) / 11)
    assert calls_since(endpoint) == (2, 3)


def test_each_change_of_setup_misses(evaluate, endpoint, settle, monkeypatch):
    def cost(*more):
        evaluate(*more)
        return calls_since(endpoint)

    cost()
    assert cost("--judge-model", "other") == (0, 10)
    assert cost("--per-criterion") == (0, 30)
    for change in (
        '[models.pupil]\neffort = "high"',
        '[models.pupil]\nrevision = "2"',
        "[evaluation]\nanswer_tokens = 9",
    ):
        settle(change)
        assert cost()[0] == 10
    edited = Prompt(load_prompt("grader").text + " Take care.", "edited")
    for module in ("agents.exhibits", "stages.evaluation.engine"):
        monkeypatch.setattr(f"livemedbench.{module}.load_prompt", lambda name: edited)
    assert cost() == (0, 10)


def test_a_repointed_id_reuses_nothing(evaluate, endpoint, publish):
    evaluate()
    publish([case_record(10)], "v202602")
    endpoint.reply = lambda call: judge(call) if call.role else Completion("Some rest.", model="pupil-new")
    assert evaluate("--release", "v202602")["score"] == 0.6


@pytest.mark.parametrize(
    ("today", "score", "calls"),
    [
        (Completion("Some rest.", model="pupil-new"), 0.6, (11, 10)),
        (Completion("OK"), 0.4, (1, 0)),
        (Fault(404, "model_not_found"), 0.4, (1, 0)),
    ],
)
def test_a_later_day_asks_who_answers_though_all_is_stored(evaluate, endpoint, database, today, score, calls):
    evaluate()
    with database.transaction() as connection:
        connection.execute(text("""UPDATE endpoint_notes SET note = note || '{"named_on": "2026-01-31"}'"""))
    endpoint.calls.clear()
    endpoint.reply = lambda call: judge(call) if call.role else today
    assert (evaluate()["score"], calls_since(endpoint)) == (score, calls)


def test_a_judge_outage_gives_no_score_and_no_ranked_run(evaluate, endpoint, database):
    endpoint.reply = lambda call: Fault(500) if call.role else answer_and_judge(call)
    result = evaluate(succeeds=False)
    assert (result["score"], result["graded"], result["complete"]) == (None, 0, False)
    assert database.call(complete_runs, "v202601") == [] and count(database, verdicts) == 0
    endpoint.reply = answer_and_judge
    assert evaluate()["score"] == 0.4
    assert sum(call.model == "pupil" for call in endpoint.calls) == 10


def test_a_model_that_fails_on_the_hardest_cases_is_not_ranked(evaluate, endpoint, database, cli):
    endpoint.reply = lambda call: Fault(500) if patient(call) < 3 else answer_and_judge(call)
    assert "7 of 10 cases graded: incomplete" in cli(*EVALUATE[:-1], succeeds=False).out
    assert database.call(complete_runs, "v202601") == []
    assert "No model has a complete run" in cli("regrade", "--release", "v202601", succeeds=False).err


def test_a_killed_run_finishes_with_no_duplicate_row_or_repeated_call(evaluate, endpoint, database, spawn):
    endpoint.reply = lambda call: (
        asyncio.sleep(600) if call.role and patient(call) < 4 else answer_and_judge(call)
    )
    child = spawn(*EVALUATE)
    while count(database, verdicts) < 6:
        assert child.poll() is None
        time.sleep(0.05)
    child.kill()
    child.wait()
    endpoint.reply = answer_and_judge
    calls_since(endpoint)
    assert (evaluate()["score"], calls_since(endpoint)) == (0.4, (0, 4))
    assert [count(database, table) for table in (runs, run_cases, verdicts)] == [1, 10, 10]


def test_two_runs_at_once_pay_once(evaluate, endpoint, spawn):
    endpoint.latency = 0.3
    assert [child.wait() for child in [spawn(*EVALUATE), spawn(*EVALUATE)]] == [0, 0]
    assert calls_since(endpoint) == (10, 10)


def test_grading_overlaps_answering_on_a_small_endpoint(cli, endpoint, publish, settle):
    # A limit found by trial would make the count depend on the clock.
    settle("max_concurrency = 4")
    publish([case_record(number) for number in range(40)])
    endpoint.slots, endpoint.latency = 4, 0.02
    cli(*EVALUATE)
    assert [call.role for call in endpoint.calls].index("grader") < 20


def test_a_batch_is_polled_again_after_a_restart_and_its_failures_retried(evaluate, endpoint, spawn):
    endpoint.hold_batches = True
    child = spawn(*EVALUATE, "--batch")
    while not endpoint.batches:
        assert child.poll() is None
        time.sleep(0.05)
    child.kill()
    child.wait()
    endpoint.hold_batches = False
    endpoint.script.append(Fault(400))
    assert evaluate("--batch", succeeds=False)["graded"] == 9
    assert evaluate("--batch")["score"] == 0.4
    assert all(call.batched for call in endpoint.calls) and calls_since(endpoint) == (11, 10)


def test_repeats_are_asked_anew_and_scored_apart(evaluate, endpoint):
    evaluate()
    endpoint.reply = lambda call: judge(call) if call.role else "Some rest and water."
    result = evaluate("--repeats", 2)
    assert (result["cases"], result["repeat_scores"], result["score"]) == (10, [0.4, 1], 0.7)


def test_a_selection_is_a_run_of_its_own(cli, endpoint, publish, database):
    publish([case_record(0, specialty="ENT"), case_record(1, narrative="Patient 1 发烧。"), case_record(2)])
    for selection, cases in ((("--language", "zh"), 1), (("--specialty", "ent"), 1), (("--sample", 2), 2)):
        assert cli(*EVALUATE, *selection).json["cases"] == cases
    assert [run.selection for run in database.call(complete_runs, "v202601")][-1] == {"language": "zh"}
    assert "from 2026-01-15" in cli(*EVALUATE, "--until", "2025-12", succeeds=False).err
    assert "The releases are v202601" in cli(*EVALUATE, "--release", "v1", succeeds=False).err


def test_an_open_book_run_shows_evidence_to_the_model_alone(evaluate, endpoint, cli, tmp_path):
    assert "library is empty" in cli(*EVALUATE, "--open-book", succeeds=False).err
    (tmp_path / "fever.md").write_text("# Fever\n\nA patient with a fever for two days should drink plenty.")
    cli("evidence", "add", tmp_path / "fever.md")
    evaluate()
    endpoint.calls.clear()
    endpoint.reply = lambda call: judge(call) if call.role else "Drink water and rest."
    assert evaluate("--open-book")["score"] == 1
    assert {(call.role, "drink plenty" in call.prompt) for call in endpoint.calls} == {
        (None, True),
        ("grader", False),
    }


def test_a_later_start_without_the_jury_keeps_its_ratings(evaluate, endpoint, database):
    marks = {"accuracy": 5, "completeness": 4, "clarity": 3}
    endpoint.reply = lambda call: marks if call.role == "jury" else answer_and_judge(call)
    assert evaluate("--jury-model", "juror")["jury_score"] == 4
    evaluate()
    [run] = database.call(complete_runs, "v202601")
    assert [row.ratings for row in database.call(load_results, [run.id])] == [{"juror": marks}] * 10


def test_regrading_calls_only_the_new_judge_and_shows_the_change_in_rank(evaluate, endpoint, cli, settle):
    evaluate()
    endpoint.reply = lambda call: judge(call) if call.role else "Some rest."
    evaluate("--model", "rival")
    calls_since(endpoint)
    settle("[models.rival]\nretired = true")
    endpoint.reply = lambda call: {letter: finding("Try" in call.prompt, 1) for letter in criteria(call)}
    result = cli("regrade", "--release", "v202601", "--judge-model", "new", "--json").json
    assert [tuple(row.values()) for row in result["models"]] == [
        ("pupil", 0.4, 2, 0.8, 1, 10),
        ("rival", 0.6, 1, 0, 2, 10),
    ]
    assert "rank 2 -> 1" in cli("regrade", "--release", "v202601", "--judge-model", "new").out
    assert evaluate("--judge-model", "new")["score"] == 0.8 and calls_since(endpoint) == (0, 20)


def test_withdrawal_erases_responses_and_quotes(evaluate, cli, database):
    evaluate()
    cli("withdraw", "3")
    assert [count(database, table) for table in (response_texts, verdict_quotes, verdicts)] == [9, 9, 10]


def test_text_that_postgres_refuses_does_not_stop_a_run(evaluate, endpoint):
    endpoint.reply = lambda call: judge(call) if call.role else "Some \0rest \ud83d."
    assert evaluate()["score"] == 0.6


def test_a_verdict_is_never_stored_beside_another_runs_answer(evaluate, endpoint, database):
    def sql(*statements):
        with database.transaction() as connection:
            for statement in statements:
                connection.execute(text(statement))

    evaluate()
    sql(
        "CREATE TABLE rival AS TABLE responses",
        "CREATE TABLE rival_texts AS TABLE response_texts",
        "UPDATE rival_texts SET text = 'Sorry.'",
        "TRUNCATE responses, calls CASCADE",
    )

    def rival_stores_first(call):
        if call.role == "grader":
            sql(
                "INSERT INTO responses TABLE rival ON CONFLICT DO NOTHING",
                "INSERT INTO response_texts TABLE rival_texts ON CONFLICT DO NOTHING",
            )
        return answer_and_judge(call)

    endpoint.reply = rival_stores_first
    assert evaluate(succeeds=False)["graded"] == 0
    assert evaluate()["score"] == 0
