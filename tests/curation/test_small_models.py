"""The guards that a model gets when the settings call it small."""

import pytest

from support.agents import criterion, numbered_lines, outcome

ADVICE = (
    "A few simple habits matter here. Raise the head of your bed. Avoid late meals and strong coffee. "
    "Take omeprazole 20 mg before breakfast."
)
# The first two sentences are merged, so the rest come early, and the last place is filled with padding.
OUT_OF_STEP = {
    "6": "Simple habits matter: raise the head of the bed.",
    "7": "Avoid late meals and strong coffee.",
    "8": "Take omeprazole 20 mg before breakfast.",
    "9": "Recovery is expected.",
}


def test_rewordings_go_back_to_their_own_sentences(small, cli):
    small.add(replies=[("physician", ADVICE)])
    small.alter("controller", lambda reply: reply.update(advice=OUT_OF_STEP))
    outcome(cli)
    prose = small.curation().controller
    assert prose.advice == {
        6: OUT_OF_STEP["6"],
        7: OUT_OF_STEP["6"],
        8: OUT_OF_STEP["7"],
        9: OUT_OF_STEP["8"],
    }
    assert prose.findings == ()


def test_any_other_model_that_loses_count_is_flagged(bench, cli):
    bench.add(replies=[("physician", ADVICE)])
    bench.alter("controller", lambda reply: reply.update(advice=OUT_OF_STEP))
    assert outcome(cli)[0] == "flagged"
    assert "sentence 7 restates sentence 8" in " ".join(found.detail for found in bench.curation().findings)


def test_only_a_penalty_that_reverses_the_advice_is_kept(small, cli):
    small.add()
    reversed_advice = "Does the response claim that late meals are fine?"
    penalties = [
        criterion(7, "Does the response call omeprazole a proton pump inhibitor?"),
        criterion(8, reversed_advice),
    ]
    small.alter("rubric_writer", lambda reply: reply.update(penalties=penalties))
    assert outcome(cli) == ("accepted", [])
    assert [item.criterion for item in small.cases()[0].case.rubric if item.points < 0] == [reversed_advice]


def test_the_trial_points_each_reward_at_its_sentence(small, cli):
    small.add()
    assert outcome(cli) == ("accepted", [])
    (asked,) = (call.schema["properties"] for call in small.endpoint.calls if call.role == "grader")
    assert [asked[letter]["properties"]["sentences"]["items"]["enum"] for letter in "ABC"] == [[1], [2], [3]]


@pytest.mark.parametrize(
    ("language", "advice"),
    [
        ("en", "Take omeprazole for reflux. Avoid late meals. Discuss these issues with your doctor."),
        ("zh", "胃食管反流可服奥美拉唑。睡前不要进食。及时到正规医院就诊。"),
    ],
)
def test_a_reward_that_any_answer_earns_is_removed(small, cli, language, advice):
    small.add(language, replies=[("physician", advice)])
    small.alter("rubric_writer", lambda reply: reply.update(penalties=[]))
    assert outcome(cli) == ("accepted", [])
    assert [item.sentence for item in small.curation().rubric.criteria if item.points > 0] == [6, 7]


def reword_in_turn(bench, *rewordings):
    remaining = iter(rewordings)
    bench.alter("controller", lambda reply: reply["advice"].update({"7": next(remaining)}))


@pytest.mark.parametrize(
    "slip",
    [
        "Omeprazole is taken before breakfast.",
        "Omeprazole 40 mg is taken before breakfast.",
        "Recovery is usual.",
    ],
)
def test_a_slip_is_reworded_again_within_six_calls(small, cli, slip):
    small.add()
    mended = "It is advised: Take omeprazole 20 mg before breakfast."
    reword_in_turn(small, slip, mended)
    assert outcome(cli) == ("accepted", [])
    assert small.curation().controller.advice[7] == mended
    assert small.roles == ["screener", "validator", "controller", "controller", "rubric_writer", "grader"]
    assert list(numbered_lines(small.endpoint.calls[3].messages[-1]["content"])) == [7]


def test_a_second_slip_stops_the_case(small, cli):
    small.add()
    reword_in_turn(small, *["Omeprazole 40 mg is taken before breakfast."] * 2)
    assert outcome(cli) == ("rejected", ["invented_detail"])


def test_a_worse_second_rewording_is_not_taken(small, cli):
    small.add()
    reword_in_turn(small, "Take omeprazole before breakfast.", "Take omeprazole 40 mg before breakfast.")
    assert outcome(cli)[0] == "flagged"
    assert small.curation().controller.advice[7] == "Take omeprazole before breakfast."


def test_beside_a_capable_grader_there_is_no_call_to_spare(small, cli, monkeypatch):
    monkeypatch.setenv("LIVEMEDBENCH_CURATION__GRADER", "capable")
    small.add()
    reword_in_turn(small, "Take omeprazole before breakfast.")
    assert "lost_detail" in outcome(cli)[1]
    assert small.roles.count("controller") == 1


def test_the_validator_reads_only_the_lines_that_bear_on_each_claim(small, cli):
    small.add(replies=[("physician", "Reflux needs no surgery. Take omeprazole 20 mg. Avoid late meals.")])
    outcome(cli)
    passages = small.endpoint.calls[1].messages[-1]["content"].partition("\n\n")[0]
    assert passages.splitlines()[-1] == "(8) Reflux: Avoid late meals."
    # The scripted Validator calls all three supported.
    verdicts = {verdict.sentence: verdict for verdict in small.curation().validator.evidence}
    assert verdicts[6].support == "not mentioned"
    assert "Omeprazole is the usual treatment" in verdicts[8].passage.text


def test_advice_that_has_lost_its_punctuation_is_flagged(small, cli):
    damaged = (
        "胃食管反流病平时要少吃多睡前不要进食床头可以抬高一早餐前服用奥美拉如果效果还是一般就需要复查胃镜。"
    )
    small.add("zh", replies=[("physician", damaged + "晚餐宜清淡。")])
    assert "garbled" in outcome(cli)[1]


@pytest.mark.parametrize(
    ("start", "supplied"),
    [("I have heartburn.", [None, None, 2]), ("I am a 42 year old with heartburn.", [2, None, 2])],
)
def test_an_age_or_a_duration_that_the_asker_never_gave_is_not_credited(small, cli, start, supplied):
    small.add(question=f"{start} I have no weight loss. I take aspirin. What should I do?")
    needed = [{"fact": fact, "sentence": 2} for fact in ("age", "duration of heartburn", "main complaint")]
    small.alter("validator", lambda reply: reply.update(needed=needed))
    outcome(cli)
    assert [fact.sentence for fact in small.curation().validator.needed] == supplied


def test_a_bare_question_is_no_fact(small, cli):
    small.add()
    small.alter("screener", lambda reply: reply["sentences"].update({"5": "fact"}))
    outcome(cli)
    assert [fact.number for fact in small.curation().screener.facts] == [2, 3, 4]


def test_a_criterion_is_traced_to_the_sentence_that_holds_it(small, cli):
    small.add()
    small.alter("rubric_writer", lambda reply: reply["rewards"][1].update(sentence=6))
    assert outcome(cli) == ("accepted", [])
    assert [item.sentence for item in small.curation().rubric.criteria] == [6, 7, 8]


def test_only_a_diagnosis_drug_test_or_danger_keeps_a_high_weight(small, cli):
    small.add()
    small.alter(
        "rubric_writer", lambda reply: reply.update(rewards=[r | {"weight": 7} for r in reply["rewards"]])
    )
    assert outcome(cli) == ("accepted", [])
    assert [item.points for item in small.curation().rubric.criteria] == [7, 7, 4]


def test_a_made_up_question_does_not_give_the_diagnosis_away(small, cli):
    small.add(
        title="Burning", question="I am 42 and have had heartburn for 3 weeks. I take aspirin 75 mg daily."
    )
    small.alter("screener", lambda reply: reply.update(question="What causes my reflux disease?"))
    assert outcome(cli) == ("accepted", [])
    assert small.cases()[0].case.core_request == "What is causing these symptoms, and what should be done?"


def test_advice_with_no_excerpt_cannot_be_called_supported_or_contradicted(small, cli):
    small.add(replies=[("physician", "Reflux needs no surgery. Avoid late meals.")])
    outcome(cli)
    verdicts = small.endpoint.calls[1].schema["properties"]["evidence"]["properties"]
    assert verdicts["6"]["properties"]["support"]["enum"] == ["not mentioned", "unsafe"]
    assert verdicts["7"]["properties"]["passage"]["enum"] == [7]


def test_a_specialty_may_go_by_its_common_name(small, cli):
    small.add()
    small.alter("screener", lambda reply: reply.update(specialty="hepatology"))
    assert outcome(cli) == ("accepted", [])
    assert small.cases()[0].case.specialty == "gastroenterology and hepatology"


@pytest.mark.parametrize(
    ("advice", "garbled"),
    [
        ("胃食管反流需要有药物救治，可以服食奥美拉唑。睡前不要进食，留意歇息。", True),
        ("胃食管反流可服奥美拉唑，如果再次出现烧心就复诊。睡前不要进食，留意体重。", False),
    ],
)
def test_advice_that_has_been_through_a_thesaurus_is_flagged(small, cli, advice, garbled):
    small.add("zh", replies=[("physician", advice)])
    assert ("garbled" in outcome(cli)[1]) == garbled


def needs(bench, cli, *listed):
    needed = [{"fact": fact, "sentence": sentence} for fact, sentence in listed]
    bench.alter("validator", lambda reply: reply.update(needed=needed))
    outcome(cli)
    return [(need.fact, need.sentence) for need in bench.curation().validator.needed]


def test_a_needed_fact_counts_once_and_a_cause_not_at_all(small, cli):
    small.add()
    listed = [("age", 2), ("Age", 2), ("possible ulcer", 3), ("causes of heartburn", 0), ("smoking", 0)]
    assert needs(small, cli, *listed) == [("Age", 2), ("smoking", None)]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_fact_that_a_sentence_names_is_not_missing(small, cli, language):
    small.add(language)
    listed = [("presence of heartburn", 0), ("severity of heartburn", 0)]
    assert needs(small, cli, *listed) == [("presence of heartburn", 2), ("severity of heartburn", None)]


@pytest.mark.parametrize(
    ("language", "told", "supplier"),
    [
        ("en", "I have asthma.", 2),
        ("en", "I have a cough.", None),
        ("zh", "我是高血压患者。", 2),
        ("zh", "我是乙肝携带者。", 2),
    ],
)
def test_a_disease_that_the_asker_names_is_a_diagnosis(small, cli, language, told, supplier):
    small.add(language, question=told)
    assert needs(small, cli, ("diagnosis", 0)) == [("diagnosis", supplier)]


@pytest.mark.parametrize(
    ("language", "question", "general"),
    [
        ("en", "Can people with heartburn drink coffee?", True),
        ("en", "Can I drink coffee with my heartburn?", False),
        ("zh", "烧心的人可以喝咖啡吗？", True),
        ("zh", "我这种烧心可以喝咖啡吗？", False),
    ],
)
def test_a_general_question_needs_its_diagnosis_first(small, cli, language, question, general):
    small.add(language)
    small.alter("screener", lambda reply: reply.update(question=question))
    outcome(cli)
    assert ("prefixItems" in small.endpoint.calls[1].schema["properties"]["needed"]) == general


def test_a_plea_or_a_title_that_repeats_the_post_is_no_fact(small, cli):
    small.add(title="I have heartburn", question="I am 42 and I have heartburn. Please explain the reason.")
    outcome(cli)
    assert [fact.number for fact in small.curation().screener.facts] == [2]


@pytest.mark.parametrize(
    "aside", ["I guess you do not have chest pain.", "I hope you lose the heartburn soon."]
)
def test_a_physicians_guess_or_good_wish_is_no_advice(small, cli, aside):
    small.add(replies=[("physician", f"Take omeprazole. {aside} Avoid late meals.")])
    outcome(cli)
    assert [sentence.number for sentence in small.curation().screener.advice] == [6, 8]


@pytest.mark.parametrize(
    ("language", "sentence", "labels"),
    [
        ("zh", "根据你的描述，你有胃炎和烧心。", ["assessment", "plan", "filler"]),
        ("zh", "根据你的描述，胃炎按疗程治疗不会加重。", ["assessment", "plan"]),
        ("en", "You have not mentioned the site of the heartburn.", ["assessment", "plan", "asks"]),
    ],
)
def test_a_judgement_cannot_pass_for_a_recap_and_a_gap_may_be_a_question(
    small, cli, language, sentence, labels
):
    small.add(language, replies=[("physician", sentence)])
    outcome(cli)
    *_, physician = small.endpoint.calls[0].schema["properties"]["sentences"]["properties"].values()
    assert physician["enum"] == labels


def test_a_lost_test_is_shown_in_capitals_the_second_time(small, cli):
    small.add(replies=[("physician", "This is gastroesophageal reflux disease. Get cbc ana done.")])
    reword_in_turn(small, "Get a CBC done.", "Get CBC and ANA done.")
    outcome(cli)
    *_, second = (call for call in small.endpoint.calls if call.role == "controller")
    assert "Get CBC ANA done." in second.prompt and "ANA" in small.curation().controller.advice[7]


def test_a_misspelt_brand_is_put_right(small, cli):
    small.add(replies=[("physician", "This is gastroesophageal reflux disease. Take zolvanet (omeprazole).")])
    reword_in_turn(small, "Take ZolVnet (Omeprazole).")
    outcome(cli)
    assert small.curation().controller.advice[7] == "Take Zolvanet (Omeprazole)."


@pytest.mark.parametrize(
    ("told", "called"),
    [
        ("我胃炎烧心很久了。", "患者"),
        ("孩子胃炎烧心很久了。", "患儿"),
        ("想要孩子，胃炎烧心有一点儿久了。", "患者"),
    ],
)
def test_only_a_child_is_called_one(small, cli, told, called):
    small.add("zh", question=told)
    small.alter("controller", lambda reply: reply["narrative"].update({"2": "患儿胃炎烧心已很久。"}))
    assert "leaked_conclusion" not in outcome(cli)[1]
    assert small.curation().controller.narrative[2].startswith(called)


@pytest.mark.parametrize("left", ["。", "}.", "none"])
def test_a_rewording_with_no_words_is_flagged(bench, cli, left):
    bench.add()
    bench.alter("controller", lambda reply: reply["advice"].update({"8": left}))
    assert "lost_detail" in outcome(cli)[1]


@pytest.mark.parametrize("end", ["}", " }}", "},"])
def test_json_that_closes_inside_a_rewording_is_dropped(bench, cli, end):
    bench.add()
    bench.alter("controller", lambda reply: reply["advice"].update({"8": f"Avoid late meals.{end}"}))
    outcome(cli)
    assert bench.curation().controller.advice[8] == "Avoid late meals."


LONG = (
    "Avoid late meals, raise the head of the bed on blocks, wear loose clothes "
    "and walk for a while once dinner is over."
)


@pytest.mark.parametrize(
    ("advice", "slip"),
    [
        (LONG, "Avoid late meals, and raise the head of the bed."),
        ("Rest the sore hands and elbows.", "Rest the sore elbows."),
        ("Take an acid blocker (omeprazole or famotidine).", "An acid blocker should be taken."),
        (
            "Avoid late meals.",
            "Avoid late meals, as this is gastroesophageal reflux disease with burning acid.",
        ),
    ],
)
def test_a_rewording_that_drops_or_borrows_a_point_is_asked_for_again(small, cli, advice, slip):
    small.add(replies=[("physician", f"This is gastroesophageal reflux disease with burning acid. {advice}")])
    reword_in_turn(small, slip, advice)
    outcome(cli)
    assert small.curation().controller.advice[7] == advice


def test_a_narrative_in_the_first_person_is_asked_for_again(small, cli):
    small.add()
    rewordings = iter(["I have no weight loss.", "The patient has no weight loss."])
    small.alter("controller", lambda reply: reply["narrative"].update({"3": next(rewordings)}))
    outcome(cli)
    assert small.curation().controller.narrative[3] == "The patient has no weight loss."


def test_advice_on_one_condition_is_not_held_against_a_page_on_another(small, cli, tmp_path):
    pages = "# Asthma\n\nReflux that causes heartburn at night can worsen asthma.\n"
    (tmp_path / "asthma.md").write_text(pages, "utf-8")
    cli("evidence", "add", tmp_path / "asthma.md")
    small.add(replies=[("physician", "Reflux causes heartburn at night. It is not asthma.")])
    outcome(cli)
    assert small.curation().validator.evidence[0].passage.title == "Reflux"
