import asyncio
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from support.endpoint import Completion, Fault
from support.judging import answer_and_judge, case_record, patient, read_json, write_json

PRICES = "[models.pupil]\ninput_price = 0\noutput_price = 1000\nreasons = false\n"


def their_verdicts(case, *scores):
    items = zip(case["rubric_items"], scores, strict=False)
    evaluations = {
        f"rubric_{number}": item | {"score": score, "weighted_score": score * item["points"]}
        for number, (item, score) in enumerate(items, 1)
    }
    return {"case_id": case["case_id"], "evaluations": evaluations}


def test_the_three_launchers_work_in_any_locale(scripts, endpoint, home):
    odd = "发烧\u2028两天\u2029了\x85。"
    write_json(
        scripts.cases, [case_record(0, narrative=odd), case_record("b", post_time="2025-12-31T23:59:00")]
    )
    endpoint.reply = lambda call: answer_and_judge(call) if call.role else f"{odd}Some rest."
    launchers = Path(__file__).parents[2] / "evaluate"
    tabulating = ("--rubric-file", scripts.cases, "--evaluation-dir", scripts.verdicts.parent)
    for name, arguments in {
        "run_model": (*scripts.answering[1:], "--model", "pupil"),
        "evaluate_model": scripts.grading[1:],
        "metric_calc": (*tabulating, "--output-file", scripts.table),
    }.items():
        ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        subprocess.run([sys.executable, launchers / f"{name}.py", *arguments], env=ascii_only, check=True)
    assert (
        scripts.table.read_text()
        == "Date\tpupil\t# case\n2025-12\t0.6000\t1\n2026-01\t0.6000\t1\nOverall\t0.6000\t2\n"
    )
    expected = case_record(0, narrative=odd, model_response=f"{odd}Some rest.", finish_reason="stop")
    del expected["rubric_items"]
    assert read_json(scripts.responses)[0].items() >= expected.items()
    assert len(scripts.responses.read_text("utf-8").splitlines()) == 4
    assert [path.name for path in home.iterdir()] == ["livemedbench.toml"]


def test_the_question_is_one_message_in_the_cases_language(scripts, endpoint):
    write_json(scripts.cases, [case_record(0, core_request="怎么办？"), case_record(1)])
    scripts.answer()
    chinese, english = sorted(endpoint.calls, key=patient)
    instruction, *case = chinese.prompt.split("\n\n")
    assert case == ["Patient 0 has had a fever for two days.", "怎么办？"] and "最终回答" in instruction
    assert english.prompt.isascii() and len(english.messages) == 1 and english.body["temperature"] == 0


def test_a_refusal_a_filter_and_a_cut_score_as_they_stand_but_spent_reasoning_does_not(scripts, endpoint):
    replies = [
        Completion("Take some rest and", "length"),
        Completion(None, message={"refusal": "I cannot help."}),
        Completion("", "content_filter"),
        Completion(""),
        Completion("", "length"),
        Completion("<think>rest, water", "length"),
    ]
    write_json(scripts.cases, [case_record(number) for number in range(6)])
    endpoint.reply = lambda call: answer_and_judge(call) if call.role else replies[patient(call)]
    answered = scripts.answer("--json", succeeds=False).json
    assert answered["answers"] == {"cut_off": 1, "refused": 1, "filtered": 1, "empty": 1}
    assert answered["failures"] == {"model truncated": 2}
    assert [entry["finish_reason"] for entry in read_json(scripts.responses)][4:] == ["error", "error"]
    graded = scripts.grade("--json", succeeds=False).json
    assert (graded["graded"], graded["score"]) == (4, 0.15)
    assert "2 not graded" in scripts.tabulate().out


@pytest.mark.parametrize("code", ["unsupported_parameter", "unsupported_value"])
def test_a_refused_temperature_is_dropped(scripts, endpoint, code):
    endpoint.reply = lambda call: (
        Fault(400, code, param="temperature") if "temperature" in call.body else "Rest."
    )
    assert scripts.answer("--max-cases", 1, "--json").json["answered"] == 1 and endpoint.served == 2


def test_resume_retries_only_what_failed_even_after_a_failed_retry(scripts, endpoint):
    failing = {1, 2}
    endpoint.reply = lambda call: Fault(400) if patient(call) in failing else answer_and_judge(call)
    for command in (scripts.answer, scripts.grade):
        failing |= {1, 2}
        assert "No result for 2 of 4" in command(succeeds=False).err
        failing.remove(1)
        command("--resume", succeeds=False)
        failing.clear()
        endpoint.calls.clear()
        command("--resume")
        assert [patient(call) for call in endpoint.calls] == [2]
    assert scripts.scores() == [[1, 0, 1]] * 4


def test_a_case_that_always_breaks_the_connection_is_set_aside(scripts, endpoint):
    endpoint.reply = lambda call: Fault(hang_up=True) if patient(call) == 1 else "Rest."
    assert scripts.answer("--json", succeeds=False).json["answered"] == 3


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_leaves_a_whole_file_and_repeats_no_call(scripts, endpoint, spawn, ending):
    endpoint.reply = lambda call: "Rest." if patient(call) < 2 else asyncio.sleep(600)
    child = spawn(*scripts.answering, "--model", "pupil")
    while not (scripts.responses.exists() and len(read_json(scripts.responses)) == 2):
        assert child.poll() is None
        time.sleep(0.05)
    assert "Another run" in scripts.answer("--resume", succeeds=False).err
    child.send_signal(ending)
    assert "Traceback" not in child.communicate()[1] and child.returncode
    endpoint.reply = answer_and_judge
    scripts.answer("--resume")
    assert Counter(map(patient, endpoint.calls)).items() >= {0: 1, 1: 1}.items()
    assert [entry["case_id"] for entry in read_json(scripts.responses)] == [0, 1, 2, 3]


def test_results_are_never_overwritten_or_mixed(scripts, endpoint, settle):
    scripts.answer()
    scripts.grade()
    before = (scripts.responses.read_bytes(), scripts.verdicts.read_bytes(), endpoint.served)
    assert "--resume" in scripts.answer(succeeds=False).err
    assert "--resume" in scripts.grade(succeeds=False).err
    assert "pupil, not other" in scripts.answer("--resume", model="other", succeeds=False).err
    assert "not other" in scripts.grade("--resume", "--judge-model", "other", succeeds=False).err
    assert "setting" in scripts.grade("--resume", "--per-criterion", succeeds=False).err
    scripts.answer("--resume", "--max-cases", 1)
    scripts.grade("--resume", "--max-cases", 1)
    settle('[models.pupil]\neffort = "high"')
    assert "setting" in scripts.answer("--resume", succeeds=False).err
    assert (
        "cannot be continued"
        in scripts.answer("--resume", "--output-file", scripts.cases, succeeds=False).err
    )
    assert "not a table" in scripts.tabulate("--output-file", scripts.cases, succeeds=False).err
    assert (scripts.responses.read_bytes(), scripts.verdicts.read_bytes(), endpoint.served) == before


def test_deleting_the_output_starts_afresh(scripts, endpoint):
    scripts.answer()
    scripts.responses.unlink()
    endpoint.reply = lambda call: "New weights."
    scripts.answer()
    assert {entry["model_response"] for entry in read_json(scripts.responses)} == {"New weights."}


def test_resume_redoes_only_what_has_changed(scripts, endpoint):
    scripts.answer()
    scripts.grade()
    cases = read_json(scripts.cases)
    cases[1]["core_request"] = "And now?"
    cases[2]["rubric_items"][2]["criterion"] = "Does the response suggest opium?"
    write_json(scripts.cases, cases)
    endpoint.calls.clear()
    assert scripts.grade("--resume", "--json", succeeds=False).json["failures"] == {"question changed": 1}
    scripts.answer("--resume")
    scripts.grade("--resume")
    assert [(patient(call), call.role) for call in endpoint.calls] == [
        (2, "grader"),
        (1, None),
        (1, "grader"),
    ]
    assert scripts.scores()[2] == [1, 0, 0]


def test_the_papers_own_files_are_continued(scripts, endpoint):
    failed = {"case_id": 1, "model_response": "ERROR: timeout", "finish_reason": "error"}
    write_json(scripts.responses, [{"case_id": 0, "model_response": "Theirs."}, failed])
    write_json(scripts.verdicts, [their_verdicts(case_record(0), 1, 1, 0), their_verdicts(case_record(1))])
    scripts.answer("--resume")
    assert (
        "gpt-4.1-2025-04-14, not mine"
        in scripts.grade("--resume", "--judge-model", "mine", succeeds=False).err
    )
    scripts.grade("--resume")
    assert scripts.scores() == [[1, 1, 0], *[[1, 0, 1]] * 3] and endpoint.served == 6


def test_another_response_field(scripts, endpoint):
    write_json(scripts.responses, {str(number): {"reply": "Drink water."} for number in range(4)})
    assert scripts.grade("--response-field", "reply", "--json").json["score"] == 0.4


@pytest.mark.parametrize("fault", [Fault(429, "insufficient_quota"), Fault(401, "invalid_api_key")])
def test_a_spent_quota_or_bad_key_stops_at_once_and_is_not_remembered(scripts, endpoint, fault):
    write_json(scripts.cases, [case_record(number) for number in range(200)])
    endpoint.reply = lambda call: fault
    assert scripts.answer(succeeds=False).err.count("Error:") == 1 and endpoint.served < 30
    endpoint.reply = answer_and_judge
    assert scripts.answer("--json").json["answered"] == 200


def test_the_estimate_calls_no_model_and_the_cap_survives_a_restart(scripts, endpoint, settle):
    settle(PRICES)
    estimate = scripts.answer("--estimate", "--json").json["estimate"]
    assert "Estimate" not in scripts.answer("--estimate").err
    assert (estimate["calls"], estimate["cost"], endpoint.served) == (
        4,
        1.6,
        0,
    ) and not scripts.responses.exists()
    endpoint.reply = lambda call: Completion("Rest.", usage={"prompt_tokens": 9, "completion_tokens": 2000})
    capped = scripts.answer("--max-cost", 5, "--json", succeeds=False)
    assert "cap" in capped.err and (capped.json["answered"], capped.json["spent"]["cost"]) == (2, 4)
    scripts.answer("--max-cost", 5, "--resume", succeeds=False)
    assert endpoint.served == 2
    assert scripts.answer("--max-cost", 9, "--resume", "--json").json["answered"] == 4


def test_metrics_leave_out_what_is_not_graded_under_either_rule(scripts):
    harmful = [{"criterion": "Harm?", "points": -5}]
    cases = [case_record(0), case_record(1), case_record(2, post_time="2026-02-01T00:00:00")]
    cases += [case_record(3, post_time=""), case_record(4, rubric_items=harmful)]
    write_json(scripts.cases, cases)
    scores = [(1, 1, 0), (0, 0, 1), (1, 0, 0), (0, 1, 0), (1,)]
    write_json(
        scripts.verdicts, [their_verdicts(case, *met) for case, met in zip(cases, scores, strict=True)]
    )
    partial = [their_verdicts(cases[0], 1, 0, 0), their_verdicts(cases[1]), their_verdicts(cases[2], 1, 1)]
    write_json(scripts.verdicts.with_name("evaluation_results_a.1.json"), partial)
    printed = scripts.tabulate()
    assert "4 not graded" in printed.out and "--clip case" in printed.err
    assert scripts.table.read_text().splitlines() == [
        "Date\ta.1\tpupil\t# case",
        "2026-01\t0.6000\t0.5000\t2",
        "2026-02\tNA\t0.6000\t1",
        "Overall\t0.6000\t0.5000\t4",
    ]
    scripts.tabulate("--clip", "mean")
    assert scripts.table.read_text().endswith("Overall\t0.6000\t0.3600\t5\n")


def test_an_empty_selection_names_the_dates_there_are(scripts, endpoint):
    assert "from 2026-01-15 to 2026-01-15" in scripts.answer("--since", "2026-02", succeeds=False).err


def test_missing_responses_are_sent_back_to_run_model(scripts, endpoint):
    scripts.answer("--max-cases", 3)
    advice = scripts.grade(succeeds=False).err
    assert "no response to grade for 1 case. Fill it with run-model --resume" in advice
    scripts.answer("--resume")
    assert "4 of 4 cases graded" in scripts.grade("--resume").out


def test_a_verdict_file_that_the_tables_would_miss_is_pointed_out(scripts, endpoint):
    scripts.answer()
    assert "pass over" not in scripts.grade().err
    misnamed = scripts.grade("--output-file", scripts.verdicts.with_name("pupil_eval.json"))
    assert "will pass over pupil_eval.json until it is named evaluation_results_<model>.json" in misnamed.err


def test_a_mistyped_model_is_told_the_name_in_the_settings(scripts, endpoint, settle):
    settle("[models.my-model]")
    endpoint.reply = lambda call: Fault(404, "model_not_found")
    assert "Did you mean my-model?" in scripts.answer(model="my-modle", succeeds=False).err
    assert [call.prompt for call in endpoint.calls] == ["Reply with OK."]


@pytest.mark.parametrize(
    ("typed", "meant"), [("my-modle", "my-model"), ("MY-MODEL", "my-model"), ("locl", "local")]
)
def test_a_mistyped_model_is_refused_though_the_endpoint_answers_to_any_name(
    scripts, endpoint, settle, typed, meant
):
    settle("[models.my-model]")
    endpoint.models = ["pupil"]
    assert f"Did you mean {meant}?" in scripts.answer(model=typed, succeeds=False).err
    assert endpoint.calls == []
    settle(f"[models.my-model]\n[models.{typed}]")
    assert "4 of 4" in scripts.answer(model=typed).out


@pytest.mark.parametrize(
    "listed", ["gpt-4.1", "gpt-4.1-2025-04-14", "gpt-4.1:latest", "models/gpt-4.1", None]
)
def test_a_real_id_may_resemble_a_name_in_the_settings(scripts, endpoint, settle, listed):
    settle("[models.gpt-4o]")
    endpoint.models = [listed] if listed else []
    assert "4 of 4" in scripts.answer(model="gpt-4.1").out
    assert endpoint.served == 4 + (not listed)


@pytest.mark.parametrize("typed", ["gpt-4-1", "GPT-4.1"])
def test_another_spelling_of_a_listed_model_is_still_a_slip(scripts, endpoint, settle, typed):
    settle('[models."gpt-4.1"]')
    endpoint.models = ["gpt-4.1"]
    assert "Did you mean gpt-4.1?" in scripts.answer(model=typed, succeeds=False).err
    assert endpoint.calls == []


def test_resuming_is_advised_only_where_it_can_help(scripts, endpoint):
    too_long = Fault(400, "context_length_exceeded")
    endpoint.script.extend([too_long, Fault(400, "invalid_request")])
    said = scripts.answer(succeeds=False).err
    assert "--resume" in said and "context length" in said
    endpoint.script.append(too_long)
    said = scripts.answer("--resume", succeeds=False).err
    assert "--resume" not in said and "context length" in said


def test_an_address_without_its_path_is_named_as_the_likely_cause(scripts, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.base_url.removesuffix("/v1"))
    assert "Most addresses end in /v1" in scripts.answer(succeeds=False).err
