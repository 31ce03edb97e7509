"""A case says only what its thread does, and its rubric asks only what the case can tell."""

import re

import pytest

from support.agents import criterion, numbered_lines, outcome

DIAGNOSIS = "This is gastroesophageal reflux disease."
MORE = {"en": " Take omeprazole 20 mg.", "zh": "早餐前服用奥美拉唑20毫克。"}


def rewards(bench):
    return [item.criterion for item in bench.curation().rubric.criteria if item.points > 0]


@pytest.mark.parametrize(
    ("advice", "reworded", "detail"),
    [
        ("Watch your blood pressure.", "Watch the high blood pressure.", "adds: hypertension"),
        ("Slow, calm speech helps.", "Slow, calm speech therapy helps.", "adds: therapy"),
        ("Watch for low bp.", "Watch for low blood pressure.", None),
        ("An operation is the last resort.", "Surgery is the last resort.", None),
    ],
)
def test_a_rewording_adds_no_disease_or_treatment(bench, cli, advice, reworded, detail):
    bench.add(replies=[("physician", f"{DIAGNOSIS} Take omeprazole 20 mg. {advice}")])
    bench.reword("advice", 8, reworded)
    outcome(cli)
    found = [finding.detail for finding in bench.curation().controller.findings]
    assert detail in found[0] if detail else found == []


@pytest.mark.parametrize(
    ("told", "finding", "kept"),
    [
        ("I cough.", "There is a large hernia above the stomach.", False),
        ("A scan found a hernia.", "There is a large hernia above the stomach.", True),
        ("I cough.", "A scan will show any hernia above the stomach.", True),
        ("I cough.", "There is a treatment for a hernia above the stomach.", True),
        ("I cough.", "There is a chance of a hernia above the stomach.", True),
    ],
)
def test_no_criterion_rewards_a_finding_that_only_the_physician_saw(bench, cli, told, finding, kept):
    bench.add(
        question=f"I am 42 and have had heartburn for 3 weeks. {told} I take aspirin. What should I do?",
        replies=[("physician", f"{DIAGNOSIS} {finding} Take omeprazole 20 mg. Avoid late meals.")],
    )
    bench.reword("advice", 8, finding.removeprefix("There is "))
    outcome(cli)
    assert any("hernia" in reward for reward in rewards(bench)) == kept


@pytest.mark.parametrize(
    ("language", "told", "advice", "flagged"),
    [
        ("en", "I have heartburn.", "From your report, this is reflux disease.", True),
        ("en", "My endoscopy showed heartburn damage.", "From your report, this is reflux disease.", False),
        ("en", "I have heartburn. Hb 9.", "From your report, this is reflux disease.", False),
        ("en", "I have heartburn.", "There is a large hernia.", True),
        ("zh", "我胃炎烧心很久了。", "根据你的化验单，是胃食管反流病。", True),
        ("zh", "我胃炎烧心，幽门螺杆菌阳性。", "根据你的化验单，是胃食管反流病。", False),
    ],
)
def test_advice_drawn_from_a_report_that_the_case_lacks_is_flagged(
    bench, cli, language, told, advice, flagged
):
    bench.add(language, question=told, replies=[("physician", advice)])
    outcome(cli)
    assert ("thin_narrative" in [found.reason for found in bench.curation().screener.findings]) == flagged


@pytest.mark.parametrize(
    ("empty", "word"),
    [
        ("Heartburn has several causes.", "several"),
        ("Read this article on heartburn.", "article"),
        ("Consult your doctor and take the medicine with consent.", "consent"),
    ],
)
def test_a_criterion_with_no_point_of_its_own_is_removed(bench, cli, empty, word):
    bench.add(
        question="I am 42 and have had heartburn for 3 weeks. I burp. I take aspirin. What now?",
        replies=[("physician", f"{empty} {DIAGNOSIS} Take omeprazole 20 mg. Avoid late meals.")],
    )
    outcome(cli)
    assert len(rewards(bench)) == 3 and word not in " ".join(rewards(bench)).lower()
    assert bench.roles.count("rubric_writer") == 1


def test_a_small_writer_is_shown_the_treatment_at_the_end_of_long_advice(small, cli):
    foods = (
        "onions mint cocoa lemons garlic chilli cream butter pickles ketchup mustard vinegar cheese".split()
    )
    habits = " ".join(f"Cut down on {food} if you can." for food in foods)
    small.add(replies=[("physician", f"Heartburn has several causes. {habits} Take omeprazole 20 mg.")])
    outcome(cli)
    writer = next(call for call in small.endpoint.calls if call.role == "rubric_writer")
    shown = list(numbered_lines(writer.messages[-1]["content"]).values())
    assert len(shown) == 12 and "onions" in shown[0] and "omeprazole" in shown[-1]


def test_a_habit_filed_under_safety_weighs_no_more_than_a_habit(small, cli):
    small.add(
        replies=[
            ("physician", f"{DIAGNOSIS} Avoid late meals. Call an ambulance if food sticks. Do not drive.")
        ]
    )
    heavy = {"weight": 8, "axis": "Safety"}
    small.alter("rubric_writer", lambda reply: reply.update(rewards=[r | heavy for r in reply["rewards"]]))
    outcome(cli)
    assert [item.points for item in small.curation().rubric.criteria if item.points > 0] == [8, 4, 8, 8]


@pytest.mark.parametrize(
    ("listed", "kept"),
    [
        ([("presence of ascites", 2), ("physical examination", 2), ("blood test result", 2)], [None] * 3),
        ([("presence of hepatitis B", 2), ("HCV genotype", 0), ("diabetes", 0)], [2, None]),
        ([("age", 2), ("salt intake", 0), ("alcohol intake", 0), ("treatment plan", 0)], [2, None]),
    ],
)
def test_a_small_validators_needs_are_held_to_the_thread(small, cli, listed, kept):
    small.add(
        question="I am 42 with hepatitis B and heartburn. What should I do?",
        replies=[("physician", f"{DIAGNOSIS} Eat less salt.")],
    )
    needed = [{"fact": fact, "sentence": sentence} for fact, sentence in listed]
    small.alter("validator", lambda reply: reply.update(needed=needed))
    outcome(cli)
    assert [need.sentence for need in small.curation().validator.needed] == kept


def test_a_rejected_thread_that_is_garbled_says_so(small, cli):
    small.add("zh", replies=[("physician", "胃食管反流需要有药物救治，可以服食奥美拉唑。留意歇息。")])
    small.alter("validator", lambda reply: reply.update(needed=[{"fact": "smoking", "sentence": 0}]))
    assert outcome(cli)[0] == "rejected"
    assert small.curation().flags[:2] == ["garbled", "insufficient_facts"]


def test_a_second_rewording_has_no_room_for_the_askers_i(small, cli):
    small.add()
    small.reword("narrative", 3, "I have no weight loss.")
    outcome(cli)
    *_, second = (call for call in small.endpoint.calls if call.role == "controller")
    pattern = second.schema["properties"]["narrative"]["properties"]["3"]["pattern"]
    assert re.search(pattern, "The mother, 1.6 m tall, has myalgia, an IUD and type II diabetes.")
    for kept_it in ("The baby is well and I feed him.", "The pain is in my arm.", "The dose I'm on is low."):
        assert not re.search(pattern, kept_it)


@pytest.mark.parametrize(
    ("advice", "flagged"),
    [
        ("Take clonazepam 0. 25 mg at night.", True),
        ("Take omeprazole until day 14. 2. Avoid late meals.", False),
        ("Take clonazepam 0.25 mg at night.", False),
    ],
)
def test_a_dose_that_the_site_split_at_its_decimal_point_is_flagged(bench, cli, advice, flagged):
    bench.add(replies=[("physician", f"{DIAGNOSIS} {advice}")])
    assert ("garbled" in outcome(cli)[1]) == flagged


def test_an_assumed_sex_is_reworded_again(small, cli):
    small.add()
    rewordings = iter(["He has no weight loss.", "The patient has no weight loss."])
    small.alter("controller", lambda reply: reply["narrative"].update({"3": next(rewordings)}))
    assert outcome(cli) == ("accepted", [])


@pytest.mark.parametrize(
    ("language", "advice", "parts"),
    [
        (
            "en",
            "The tests include endoscopy, manometry, and biopsy.",
            [(" include endoscopy?", 2), (" include manometry?", 2), (" include biopsy?", 2)],
        ),
        (
            "en",
            "The tests include endoscopy, manometry, or biopsy.",
            [(" endoscopy, manometry, or biopsy?", 6)],
        ),
        (
            "zh",
            "症状包括恶心、呕吐以及腹胀。",
            [("包括恶心？", 2), ("包括呕吐？", 2), ("包括腹胀？", 2)],
        ),
    ],
)
def test_a_reward_that_lists_several_things_becomes_one_for_each(bench, cli, language, advice, parts):
    bench.add(language, replies=[("physician", advice + MORE[language])])
    bench.alter("rubric_writer", lambda reply: reply["rewards"][0].update(weight=6))
    outcome(cli)
    found = [item for item in bench.curation().rubric.criteria if item.sentence == 6 and item.points > 0]
    assert [
        (item.criterion[-len(end) :], item.points) for item, (end, _) in zip(found, parts, strict=True)
    ] == parts


@pytest.mark.parametrize(
    ("advice", "reworded", "kept"),
    [
        (
            "Take medicine and raise the bed.",
            "Use medicine to raise the bed.",
            "Use medicine and raise the bed.",
        ),
        ("Fast between dinner and sleep.", "Fast from dinner to sleep.", "Fast from dinner to sleep."),
    ],
)
def test_one_step_does_not_become_the_aim_of_another(bench, cli, advice, reworded, kept):
    bench.add(replies=[("physician", f"{DIAGNOSIS} Take omeprazole 20 mg. {advice}")])
    bench.reword("advice", 8, reworded)
    outcome(cli)
    assert bench.curation().controller.advice[8] == kept


def test_a_small_writers_criterion_does_not_address_the_grader(small, cli):
    small.add(replies=[("physician", f"{DIAGNOSIS} Take omeprazole. So you should raise your bed.")])
    outcome(cli)
    graded = next(call for call in small.endpoint.calls if call.role == "grader")
    assert "So the asker should raise the asker's bed?" in graded.prompt


def test_a_reward_that_swaps_before_and_after_is_not_even_tried(bench, cli):
    bench.add()
    swapped = "Does the response advise omeprazole after breakfast?"
    bench.alter("rubric_writer", lambda reply: reply["rewards"].append(criterion(7, swapped)))
    assert outcome(cli) == ("accepted", [])
    assert not any(swapped in call.prompt for call in bench.endpoint.calls if call.role == "grader")


@pytest.mark.parametrize(("dose", "facts"), [("75 mg", [2]), ("150 mg", [2, 3])])
def test_a_question_is_a_fact_only_for_what_no_fact_gives(bench, cli, dose, facts):
    bench.add(question=f"I have heartburn and take aspirin 75 mg. Is {dose} too much?")
    bench.alter("screener", lambda reply: reply.update(question="What should be done about the heartburn?"))
    outcome(cli)
    assert [fact.number for fact in bench.curation().screener.facts] == facts


@pytest.mark.parametrize(
    ("question", "rejected"),
    [
        ("Which hospital is best for heartburn?", True),
        ("Which hospital tests, if any, does heartburn need?", False),
    ],
)
def test_a_choice_of_hospital_is_no_clinical_question(small, cli, question, rejected):
    small.add()
    small.alter("screener", lambda reply: reply.update(question=question))
    assert ("invalid_question" in outcome(cli)[1]) == rejected
