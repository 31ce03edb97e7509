"""A judge that the settings call small."""

import pytest

from support.judging import criteria, finding, read_json

RESPONSE = "Fever is common. Drink plenty of water each day. Take some rest."
RUBRIC = [
    {"criterion": "Does the response advise drinking water?", "points": 4},
    {"criterion": "Does the response suggest aspirin?", "points": -2},
    {"criterion": "Does the response fail to advise rest?", "points": -3},
]


@pytest.fixture(autouse=True)
def small(endpoint, settle, scripts):
    settle('[curation]\nsmall_models = ["little"]')
    scripts.one(RESPONSE, rubric_items=RUBRIC)


def pointed_at(endpoint):
    """For each criterion asked alone, the sentences that the judge must choose from."""
    return {
        text: call.schema["properties"]["A"]
        .get("properties", {})
        .get("sentences", {})
        .get("items", {})
        .get("enum")
        for call in endpoint.calls
        for text in criteria(call).values()
    }


def test_it_is_asked_one_criterion_a_call_and_shown_where_to_look(scripts, endpoint):
    scripts.grade("--judge-model", "little")
    assert (scripts.scores(), endpoint.served) == ([[1, 0, 0]], 3)
    assert [pointed_at(endpoint)[item["criterion"]] for item in RUBRIC] == [[2], None, None]


def test_shared_words_earn_nothing_unless_the_judge_agrees(scripts, endpoint):
    endpoint.reply = lambda call: {"A": finding(False, 2)}
    scripts.grade("--judge-model", "little")
    assert scripts.scores() == [[0, 0, 0]]


@pytest.mark.parametrize("how", [("--judge-model", "large"), ("--judge-model", "little", "--whole-rubric")])
def test_other_gradings_take_one_call(scripts, endpoint, how):
    scripts.grade(*how)
    assert endpoint.served == 1 and not any(pointed_at(endpoint).values())


def test_its_verdicts_are_not_mixed_with_those_made_another_way(scripts, settle):
    scripts.grade("--judge-model", "little", "--per-criterion")
    before = read_json(scripts.verdicts)
    settle()
    refused = scripts.grade("--judge-model", "little", "--per-criterion", "--resume", succeeds=False)
    assert "another" in refused.err and read_json(scripts.verdicts) == before
